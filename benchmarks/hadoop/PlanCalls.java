import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationInterval;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.planning.SimpleCapacityReplanner;
import org.apache.hadoop.yarn.util.Clock;

/** One of Hadoop's plans with its agent, called as a live plan is. A call that changes it answers with its skylines. */
final class PlanCalls {
  private final Plan plan;
  private final RecordingAgent agent;
  private final Map<String, ReservationId> ids = new HashMap<>();
  private long ticks;

  PlanCalls(JsonNode settings, String agentName) throws ReflectiveOperationException {
    // The clock only stamps acceptances. No two get the same time, so their order is that of the calls.
    plan = Translation.plan(settings, () -> ++ticks);
    agent = new RecordingAgent(agentName);
  }

  Object answer(String name, JsonNode call) throws PlanningException, ReflectiveOperationException {
    String user = call.path("user").asText("");
    switch (name) {
      case "create", "update":
        return offer(name.equals("update"), call.get("reservation"));
      case "bookings":
        return skylines(plan.getReservations(null, interval(call), user));
      case "availability":
        return availability(user, interval(call));
      case "oldest_first":
        return plan.getAllReservations().stream()
            .sorted(Comparator.comparingLong(ReservationAllocation::getAcceptanceTime))
            .map(reservation -> reservation.getReservationDefinition().getReservationName())
            .toList();
      case "open", "skylines":
        break;
      case "delete":
        plan.deleteReservation(id(call.get("id")));
        break;
      case "archive":
        plan.archiveCompletedReservations(call.get("now").asLong());
        break;
      case "set_capacity":
        plan.setTotalCapacity(Translation.resource(call.get("capacity")));
        break;
      case "replan":
        replanner(call).plan(plan, null);
        break;
      default:
        throw new UnsupportedOperationException(name);
    }
    return skylines(plan.getAllReservations());
  }

  /** The gangs as stage, start and count; none if the agent fails. */
  private List<long[]> offer(boolean isUpdate, JsonNode reservation) throws PlanningException {
    ReservationId id = id(reservation.get("id"));
    String user = reservation.get("user").asText();
    ReservationDefinition definition = Translation.definition(reservation);
    if (!(isUpdate ? agent.update(id, user, plan, definition) : agent.create(id, user, plan, definition))) {
      return List.of();
    }
    return agent.gangs(definition, plan.getStep()).stream()
        .map(gangs -> new long[] {gangs.stage(), gangs.span().getStartTime(), gangs.count()})
        .toList();
  }

  private List<Object> availability(String user, ReservationInterval span) throws PlanningException {
    List<Object> steps = new ArrayList<>();
    plan.getAvailableResourceOverTime(user, ReservationId.newInstance(0, 0), span.getStartTime(), span.getEndTime(), 0)
        .getCumulative()
        .forEach((time, free) -> {
          if (free != null) {
            steps.add(List.of(time, Translation.amounts(free)));
          }
        });
    return steps;
  }

  private static Map<String, Object> skylines(Collection<ReservationAllocation> reservations) {
    Map<String, Object> skylines = new HashMap<>();
    for (ReservationAllocation reservation : reservations) {
      List<Object> runs = new ArrayList<>();
      new TreeMap<>(reservation.getAllocationRequests()).forEach((span, held) ->
          runs.add(List.of(span.getStartTime(), span.getEndTime(), Translation.amounts(held))));
      skylines.put(reservation.getReservationDefinition().getReservationName(), runs);
    }
    return skylines;
  }

  private static SimpleCapacityReplanner replanner(JsonNode call) throws ReflectiveOperationException {
    Constructor<SimpleCapacityReplanner> withClock = SimpleCapacityReplanner.class.getDeclaredConstructor(Clock.class);
    withClock.setAccessible(true);
    SimpleCapacityReplanner replanner = withClock.newInstance((Clock) call.get("now")::asLong);
    replanner.init("", Translation.configuration(call));
    return replanner;
  }

  private static ReservationInterval interval(JsonNode call) {
    return new ReservationInterval(call.get("start").asLong(), call.get("end").asLong());
  }

  private ReservationId id(JsonNode name) {
    return ids.computeIfAbsent(name.asText(), unused -> ReservationId.newInstance(0, ids.size() + 1));
  }
}
