<?xml version="1.0"?>
<!-- A quarter of the cluster takes reservations. -->
<allocations>
  <!-- Under the default policy, fair, a plan has no vcores. -->
  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
  <queue name="default">
    <weight>3</weight>
  </queue>
  <queue name="etl">
    <weight>1</weight>
    <reservation/>
  </queue>
</allocations>
