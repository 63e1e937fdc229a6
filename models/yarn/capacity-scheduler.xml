<?xml version="1.0"?>
<!-- Half of the cluster is for batch work, and both of its queues take reservations. -->
<configuration>
  <property>
    <name>yarn.scheduler.capacity.resource-calculator</name>
    <value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value>
  </property>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default,batch</value></property>
  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.batch.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.batch.queues</name><value>etl,reports</value></property>

  <property><name>yarn.scheduler.capacity.root.batch.etl.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.batch.etl.reservable</name><value>true</value></property>

  <property><name>yarn.scheduler.capacity.root.batch.reports.capacity</name><value>50</value></property>
  <property><name>yarn.scheduler.capacity.root.batch.reports.reservable</name><value>true</value></property>
  <property>
    <description>No user holds more than half of this plan at once.</description>
    <name>yarn.scheduler.capacity.root.batch.reports.instantaneous-max-capacity</name>
    <value>50</value>
  </property>
  <property>
    <description>Applications end with their reservation.</description>
    <name>yarn.scheduler.capacity.root.batch.reports.reservation-move-on-expiry</name>
    <value>false</value>
  </property>
</configuration>
