import java.io.OutputStream;
import java.lang.reflect.Method;
import java.util.List;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.reservation.Plan;
import org.apache.hadoop.yarn.util.YarnVersionInfo;
import org.apache.hadoop.yarn.webapp.WebApp;

/**
 * A real ResourceManager on loopback, with one node that exists only on paper. The arguments are the node's MB and
 * vcores, and then Hadoop's settings as {@code key=value}. It prints its web address once every plan has its capacity,
 * and runs until its input ends. Of a pair with high availability, {@code rm1} is the active one.
 */
public final class Cluster {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String PREFIX = YarnConfiguration.RM_PREFIX;

  public static void main(String[] args) {
    try {
      YarnConfiguration settings = settings(List.of(args).subList(2, args.length));
      ResourceManager manager = new ResourceManager();
      manager.init(settings);
      manager.start();
      String id = settings.get(YarnConfiguration.RM_HA_ID, "");
      if (id.equals("rm1")) {
        StateChangeRequestInfo byHand = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
        manager.getRMContext().getRMAdminService().transitionToActive(byHand);
      }
      if (id.isEmpty() || id.equals("rm1")) {
        addNode(manager, Resource.newInstance(Long.parseLong(args[0]), Integer.parseInt(args[1])));
      }
      System.out.println("http://" + LOOPBACK + ":" + webPort(manager));
      System.in.transferTo(OutputStream.nullOutputStream());
      Runtime.getRuntime().halt(0);
    } catch (Throwable error) {
      // Hadoop's threads would keep the JVM alive.
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static YarnConfiguration settings(List<String> pairs) {
    YarnConfiguration settings = new YarnConfiguration();
    for (String service : List.of("", "scheduler.", "resource-tracker.", "admin.", "webapp.")) {
      settings.set(PREFIX + service + "address", LOOPBACK + ":0");
    }
    settings.setBoolean(YarnConfiguration.RM_RESERVATION_SYSTEM_ENABLE, true);
    // The node never reports, and must not be given up for that.
    settings.setInt(YarnConfiguration.RM_NM_EXPIRY_INTERVAL_MS, 4 * 3_600_000);
    for (String pair : pairs) {
      String[] parts = pair.split("=", 2);
      settings.set(parts[0], parts[1]);
    }
    settings.set(YarnConfiguration.RM_HOSTNAME, LOOPBACK);
    settings.set(YarnConfiguration.RM_BIND_HOST, LOOPBACK);
    return settings;
  }

  /** Hadoop has no public way to ask which port it was given. */
  private static int webPort(ResourceManager manager) throws ReflectiveOperationException {
    Method webApp = ResourceManager.class.getDeclaredMethod("getWebapp");
    webApp.setAccessible(true);
    return ((WebApp) webApp.invoke(manager)).port();
  }

  private static void addNode(ResourceManager manager, Resource size) throws Exception {
    NodeId node = NodeId.newInstance(LOOPBACK, 1);
    RegisterNodeManagerRequest request =
        RegisterNodeManagerRequest.newInstance(node, 2, size, YarnVersionInfo.getVersion(), List.of(), List.of());
    NodeHealthStatus health = NodeHealthStatus.newInstance(true, "", System.currentTimeMillis());
    request.setNodeStatus(NodeStatus.newInstance(node, 0, List.of(), List.of(), health, null, null, List.of()));
    manager.getResourceTrackerService().registerNodeManager(request);
    for (Plan plan : manager.getRMContext().getReservationSystem().getAllPlans().values()) {
      for (int waited = 0; plan.getTotalCapacity().getMemorySize() == 0; waited++) {
        if (waited == 600) {
          throw new IllegalStateException(plan.getQueueName() + " has no capacity");
        }
        Thread.sleep(50);
      }
    }
  }
}
