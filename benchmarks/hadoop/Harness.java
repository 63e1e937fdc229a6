import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.ReservationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.RLESparseResourceAllocation;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;

/**
 * {@code Harness AGENT PROBLEM RESULT SECONDS REHEARSALS}: offers a problem's reservations to one of Hadoop's agents
 * in file order, and writes a result file. Only the planning classes run; there is no server. Rehearsals plan the
 * same problem beforehand, so that the compiler is as warm as in a ResourceManager that has been up for a while.
 */
public final class Harness {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws Exception {
    long began = System.nanoTime();
    JsonNode problem = JSON.readTree(new File(args[1]));
    double limit = Double.parseDouble(args[3]);
    for (int left = Integer.parseInt(args[4]); left > 0; left--) {
      admit(args[0], problem, began, limit);
    }
    JSON.writeValue(new File(args[2]), admit(args[0], problem, began, limit));
  }

  private static ObjectNode admit(String agentName, JsonNode problem, long began, double limit) throws Exception {
    RecordingAgent agent = new RecordingAgent(agentName);
    Plan plan = Translation.plan(problem.get("plan"));
    ObjectNode result = JSON.createObjectNode().put("version", 1).put("status", "feasible");
    ArrayNode outcomes = result.putArray("reservations");
    long value = 0;
    long planningNanos = 0;
    int unseen = 0;
    for (JsonNode reservation : problem.get("reservations")) {
      ObjectNode outcome = outcomes.addObject().put("id", reservation.get("id").asText()).put("accepted", false);
      // A ResourceManager would be up already, so only planning counts against the limit.
      if (planningNanos > limit * 1e9) {
        unseen++;
        outcome.putObject("reason").put("code", "time_limit").put("message", "the time ran out before its turn");
        continue;
      }
      ReservationId id = ReservationId.newInstance(0, outcomes.size());
      ReservationDefinition definition = Translation.definition(reservation);
      long asked = System.nanoTime();
      boolean accepted = offer(agent, id, reservation.path("user").asText(""), plan, definition);
      planningNanos += System.nanoTime() - asked;
      if (accepted) {
        value += reservation.path("value").asLong(1);
        describe(outcome.put("accepted", true), agent.gangs(definition, plan.getStep()), problem.at("/plan/capacity"));
      } else {
        outcome.putObject("reason").put("code", "refused").put("message", "Hadoop's agent refused it");
      }
    }

    result.putObject("objective").put("name", "value").put("value", value).putNull("bound").putNull("gap");
    double seconds = (System.nanoTime() - began) / 1e9;
    result.putArray("progress").addObject().put("seconds", seconds).put("value", value).putNull("bound")
        .put("source", agentName);
    ObjectNode run = result.putObject("run").put("seconds", seconds).put("planning_seconds", planningNanos / 1e9);
    run.putObject("versions").put("hadoop", VersionInfo.getVersion()).put("java", System.getProperty("java.version"));
    if (unseen > 0) {
      run.putArray("warnings").add("the time ran out before the last " + unseen + " reservations");
    }
    return result;
  }

  private static boolean offer(
      RecordingAgent agent, ReservationId id, String user, Plan plan, ReservationDefinition definition) {
    try {
      return agent.create(id, user, plan, definition);
    } catch (PlanningException | IllegalArgumentException refusal) {
      // The ResourceManager answers either with an error, and goes on.
      return false;
    }
  }

  private static void describe(ObjectNode outcome, List<RecordingAgent.Gangs> groups, JsonNode capacity) {
    ArrayNode gangs = outcome.putArray("gangs");
    RLESparseResourceAllocation skyline = new RLESparseResourceAllocation(new DominantResourceCalculator());
    for (RecordingAgent.Gangs group : groups) {
      long start = group.span().getStartTime();
      gangs.addObject().put("stage", group.stage()).put("start", start).put("count", group.count());
      skyline.addInterval(group.span(), group.held());
    }
    ArrayNode allocation = outcome.putArray("allocation");
    List<Map.Entry<Long, Resource>> edges = new ArrayList<>(skyline.getCumulative().entrySet());
    for (int i = 0; i + 1 < edges.size(); i++) {
      Resource held = edges.get(i).getValue();
      if (held != null && (held.getMemorySize() > 0 || held.getVirtualCores() > 0)) {
        ObjectNode run = allocation.addObject();
        run.put("start", edges.get(i).getKey()).put("end", edges.get(i + 1).getKey());
        ObjectNode resource = run.putObject("resource").put("memory", held.getMemorySize());
        if (capacity.has("vcores")) {
          resource.put("vcores", held.getVirtualCores());
        }
      }
    }
  }
}
