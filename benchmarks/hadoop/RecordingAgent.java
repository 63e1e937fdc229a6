import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.ReservationRequest;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.AlignedPlannerWithGreedy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.GreedyReservationAgent;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.IterativePlanner;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.ReservationAgent;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.StageAllocator;

/**
 * One of Hadoop's agents as shipped, with a listener on its stage allocators. YARN keeps only a reservation's
 * skyline, and the checker needs to know which gangs it is made of.
 */
final class RecordingAgent {
  /** {@code count} gangs of one stage, which together hold {@code held} throughout {@code span}. */
  record Gangs(int stage, ReservationInterval span, long count, Resource held) {}

  private final ReservationAgent agent;
  private final Map<ReservationRequest, Map<ReservationInterval, Resource>> placed = new IdentityHashMap<>();
  private StageAllocator lastAllocator;

  /** {@code name} is aligned or greedy, a hyphen, and early or late. */
  RecordingAgent(String name) throws ReflectiveOperationException {
    agent = name.startsWith("aligned") ? new AlignedPlannerWithGreedy() : new GreedyReservationAgent();
    Configuration configuration = new Configuration(false);
    configuration.setBoolean(ReservationAgent.FAVOR_EARLY_ALLOCATION, name.endsWith("early"));
    agent.init(configuration);
    Object planner = privateField(agent, "planner");
    List<?> attempts = planner instanceof IterativePlanner ? List.of(planner) : (List<?>) privateField(planner, "algs");
    for (Object attempt : attempts) {
      StageAllocator allocator = (StageAllocator) privateField(attempt, "algStageAllocator");
      ((IterativePlanner) attempt).setAlgStageAllocator(recording(allocator));
    }
  }

  boolean create(ReservationId id, String user, Plan plan, ReservationDefinition definition) throws PlanningException {
    placed.clear();
    return agent.createReservation(id, user, plan, definition);
  }

  boolean update(ReservationId id, String user, Plan plan, ReservationDefinition definition) throws PlanningException {
    placed.clear();
    return agent.updateReservation(id, user, plan, definition);
  }

  /** The gangs of the reservation that was just accepted. */
  List<Gangs> gangs(ReservationDefinition definition, long step) {
    List<Gangs> gangs = new ArrayList<>();
    List<ReservationRequest> stages = definition.getReservationRequests().getReservationResources();
    for (int index = 0; index < stages.size(); index++) {
      ReservationRequest stage = stages.get(index);
      long length = (stage.getDuration() + step - 1) / step * step;
      for (var rectangle : new TreeMap<>(placed.getOrDefault(stage, Map.of())).entrySet()) {
        long count = gangsIn(rectangle.getValue(), stage);
        // The aligned allocator merges equal neighbours, so a rectangle can be several gangs long.
        ReservationInterval span = rectangle.getKey();
        for (long start = span.getStartTime(); count > 0 && start < span.getEndTime(); start += length) {
          gangs.add(new Gangs(index, new ReservationInterval(start, start + length), count, rectangle.getValue()));
        }
      }
    }
    return gangs;
  }

  private static long gangsIn(Resource held, ReservationRequest stage) {
    Resource container = stage.getCapability();
    long unit = (container.getMemorySize() + container.getVirtualCores()) * stage.getConcurrency();
    return held == null || unit == 0 ? 0 : (held.getMemorySize() + held.getVirtualCores()) / unit;
  }

  private StageAllocator recording(StageAllocator allocator) {
    return (plan, loads, modifications, stage, start, end, period, user, id) -> {
      if (allocator != lastAllocator) {
        placed.clear(); // the fallback starts from scratch
        lastAllocator = allocator;
      }
      var rectangles =
          allocator.computeStageAllocation(plan, loads, modifications, stage, start, end, period, user, id);
      if (rectangles != null) {
        placed.put(stage, rectangles);
      }
      return rectangles;
    };
  }

  private static Object privateField(Object owner, String name) throws ReflectiveOperationException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }
}
