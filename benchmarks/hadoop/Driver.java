import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.exceptions.PlanningException;

/**
 * Lets a test call Hadoop's plan and calculators. Each line of input is a call in JSON, and each line of output holds
 * its {@code answer}, or the {@code error} that Hadoop raised.
 */
public final class Driver {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PlanCalls plan = null;
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      JsonNode call = JSON.readTree(line);
      String name = call.get("call").asText();
      if (name.equals("open")) {
        plan = new PlanCalls(call.get("plan"), call.get("agent").asText());
      }
      Map<String, Object> reply;
      try {
        reply = Map.of("answer", call.has("calculator") ? CalculatorCalls.answer(name, call) : plan.answer(name, call));
      } catch (PlanningException | IllegalArgumentException | ArithmeticException error) {
        reply = Map.of("error", error.toString());
      }
      System.out.println(JSON.writeValueAsString(reply));
    }
  }
}
