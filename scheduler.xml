<?xml version="1.0" encoding="UTF-8"?>
<spooler>
  <config port="4444">
    <base file="samples/hello.xml"/>
    <base file="samples/greet.xml"/>
    <base file="samples/add_orders.xml"/>

    <http_server>
      <!-- Bound to no chain: its caller names one, and has the same rights as for XML commands. -->
      <web_service name="scheduler" url_path="/scheduler"/>
    </http_server>
  </config>
</spooler>
