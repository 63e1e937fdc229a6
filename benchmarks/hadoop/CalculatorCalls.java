import org.apache.hadoop.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.hadoop.yarn.util.resource.Resources;

/** The operations of Hadoop's resource calculators, by the names that optplan gives them. */
final class CalculatorCalls {
  static Object answer(String name, JsonNode call) {
    Object answer = calculate(name, call);
    return answer instanceof Resource resource ? Translation.amounts(resource) : answer;
  }

  private static Object calculate(String name, JsonNode call) {
    ResourceCalculator calculator = Translation.calculator(call.get("calculator"));
    JsonNode arguments = call.get("arguments");
    JsonNode number = arguments.path(1);
    Resource cluster = Translation.resource(call.get("cluster"));
    Resource first = Translation.resource(arguments.path(0));
    Resource second = Translation.resource(arguments.path(1));
    Resource third = Translation.resource(arguments.path(2));
    return switch (name) {
      case "compare" -> calculator.compare(cluster, first, second, arguments.path(2).asBoolean());
      case "min" -> Resources.min(calculator, cluster, first, second);
      case "available_containers" -> calculator.computeAvailableContainers(first, second);
      case "divide" -> (double) calculator.divide(cluster, first, second);
      case "ratio" -> (double) calculator.ratio(first, second);
      case "divide_and_ceil" -> number.isIntegralNumber()
          ? calculator.divideAndCeil(first, number.asInt())
          : calculator.divideAndCeil(first, number.floatValue());
      case "fits_in" -> calculator.fitsIn(first, second);
      case "insufficient" -> calculator.getInsufficientResourceNames(first, second);
      case "is_invalid_divisor" -> calculator.isInvalidDivisor(first);
      case "is_all_invalid_divisor" -> calculator.isAllInvalidDivisor(first);
      case "is_any_zero_or_negative" -> calculator.isAnyMajorResourceZeroOrNegative(first);
      case "is_any_above_zero" -> calculator.isAnyMajorResourceAboveZero(first);
      case "round_up" -> calculator.roundUp(first, second);
      case "round_down" -> calculator.roundDown(first, second);
      case "normalize_down" -> calculator.normalizeDown(first, second);
      case "normalize" -> calculator.normalize(first, second, third, Translation.resource(arguments.get(3)));
      case "multiply_and_normalize_up" -> number.isObject()
          ? calculator.multiplyAndNormalizeUp(first, factors(number), third)
          : calculator.multiplyAndNormalizeUp(first, number.asDouble(), third);
      case "multiply_and_normalize_down" -> calculator.multiplyAndNormalizeDown(first, number.asDouble(), third);
      default -> throw new UnsupportedOperationException(name);
    };
  }

  private static double[] factors(JsonNode byName) {
    return new double[] {byName.get("memory").asDouble(), byName.get("vcores").asDouble()};
  }
}
