import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.security.authorize.AccessControlList;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.ReservationACL;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationRequest;
import org.apache.hadoop.yarn.api.records.ReservationRequestInterpreter;
import org.apache.hadoop.yarn.api.records.ReservationRequests;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.CapacityOverTimePolicy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.InMemoryPlan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.NoOverCommitPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.ReservationSchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.SharingPolicy;
import org.apache.hadoop.yarn.util.Clock;
import org.apache.hadoop.yarn.util.UTCClock;
import org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;

/** The parts of a problem file as Hadoop's records. */
final class Translation {
  private static final long DAY = 86_400_000;
  private static final String QUEUE = "bench";

  /** An empty plan with no state store, metrics or replanner. */
  static Plan plan(JsonNode plan) {
    return plan(plan, new UTCClock());
  }

  static Plan plan(JsonNode plan, Clock clock) {
    return new InMemoryPlan(
        null,
        policy(plan.path("policy")),
        null,
        resource(plan.get("capacity")),
        plan.get("step").asLong(),
        calculator(plan.path("calculator")),
        resource(plan.path("minimum_allocation"), Resource.newInstance(1, 1)),
        resource(plan.path("maximum_allocation"), Resource.newInstance(Long.MAX_VALUE, Integer.MAX_VALUE)),
        QUEUE,
        null,
        true,
        plan.path("max_period").asLong(DAY),
        new RMContextImpl(),
        clock);
  }

  static ResourceCalculator calculator(JsonNode name) {
    return name.asText().equals("default") ? new DefaultResourceCalculator() : new DominantResourceCalculator();
  }

  static ReservationDefinition definition(JsonNode reservation) {
    List<ReservationRequest> stages = new ArrayList<>();
    for (JsonNode stage : reservation.get("stages")) {
      stages.add(ReservationRequest.newInstance(
          resource(stage.get("capability")),
          stage.get("containers").asInt(),
          stage.get("concurrency").asInt(),
          stage.get("duration").asLong()));
    }
    var interpreter = ReservationRequestInterpreter.valueOf(reservation.get("interpreter").asText());
    return ReservationDefinition.newInstance(
        reservation.get("arrival").asLong(),
        reservation.get("deadline").asLong(),
        ReservationRequests.newInstance(stages, interpreter),
        reservation.get("id").asText(),
        Long.toString(reservation.path("period").asLong(0)),
        Priority.UNDEFINED);
  }

  static Resource resource(JsonNode amounts) {
    return resource(amounts, Resource.newInstance(0, 0));
  }

  static Map<String, Long> amounts(Resource resource) {
    return Map.of("memory", resource.getMemorySize(), "vcores", (long) resource.getVirtualCores());
  }

  private static Resource resource(JsonNode amounts, Resource defaults) {
    return Resource.newInstance(
        amounts.path("memory").asLong(defaults.getMemorySize()),
        amounts.path("vcores").asInt(defaults.getVirtualCores()));
  }

  private static SharingPolicy policy(JsonNode settings) {
    boolean quotas = settings.path("kind").asText().equals("capacity_over_time");
    SharingPolicy policy = quotas ? new CapacityOverTimePolicy() : new NoOverCommitPolicy();
    policy.init(QUEUE, configuration(settings));
    return policy;
  }

  /** A policy's settings, or a replanner's {@code window}. */
  static ReservationSchedulerConfiguration configuration(JsonNode settings) {
    return new ReservationSchedulerConfiguration() {
      @Override
      public boolean isReservable(String queue) {
        return true;
      }

      @Override
      public Map<ReservationACL, AccessControlList> getReservationAcls(String queue) {
        return Map.of();
      }

      @Override
      public long getReservationWindow(String queue) {
        return settings.path("window").asLong(DAY);
      }

      @Override
      public long getEnforcementWindow(String queue) {
        return settings.get("window").asLong();
      }

      @Override
      public float getInstantaneousMaxCapacity(String queue) {
        return (float) settings.path("instantaneous_max").asDouble(100);
      }

      @Override
      public float getAverageCapacity(String queue) {
        return (float) settings.path("average_max").asDouble(100);
      }
    };
  }
}
