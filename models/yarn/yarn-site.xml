<?xml version="1.0"?>
<configuration>
  <property>
    <name>yarn.resourcemanager.reservation-system.enable</name>
    <value>true</value>
  </property>
  <property>
    <description>One minute, which is also the step of every plan.</description>
    <name>yarn.resourcemanager.reservation-system.planfollower.time-step</name>
    <value>60000</value>
  </property>
</configuration>
