<spooler>
  <config>
    <base file="quote.xml"/>
    <http_server>
      <web_service name="later" url_path="/later" allow_hosts="127.0.0.1">
        <params><param name="jobchain" value="book"/></params>
        <input>
          <param name="guest" required="yes"/>
          <param name="nights" type="integer" default="1"/>
        </input>
        <output><param name="booking"/></output>
      </web_service>

      <web_service name="book" url_path="/book" job_chain="book" allow_hosts="127.0.0.1">
        <input>
          <param name="guest" required="yes" description="Who &amp; with whom"/>
          <param name="nights" type="integer" default="1"/>
          <param name="rate" type="decimal"/>
          <param name="breakfast" type="boolean"/>
          <param name="arrival" type="date"/>
          <param name="sent" type="dateTime"/>
          <param name="room" pattern="^[0-9]{3}$"/>
          <param name="hotel"/>
        </input>
        <output>
          <param name="booking" required="yes"/>
          <param name="nights" type="integer"/>
          <param name="rate" type="decimal"/>
          <param name="breakfast" type="boolean"/>
          <param name="arrival" type="date"/>
          <param name="sent" type="dateTime"/>
        </output>
      </web_service>

      <web_service name="hold" url_path="/hold" job_chain="reserve">
        <input><payload schema="partner/types/messages.xsd" element="Reserve"/></input>
        <output><payload schema="partner/types/messages.xsd" element="ReserveResponse"/></output>
      </web_service>

      <web_service name="stock" url_path="/stock" wsdl="partner/stock.wsdl" allow_hosts="127.0.0.1">
        <operation name="Reserve" job_chain="reserve"/>
        <operation name="Count" job_chain="count"/>
        <operation name="Restock" job_chain="record"/>
      </web_service>

      <web_service name="guarded" url_path="/guarded" job_chain="book" debug="yes">
        <http.authentication scheme="wsse basic">
          <http.user name="ann" password="opén sesame"/>
          <http.user name="bob" password="bob's own"/>
          <http.user name="watcher" password="only looking" level="info"/>
        </http.authentication>
      </web_service>

      <web_service name="plain" url_path="/plain" job_chain="record"/>
      <web_service name="any" url_path="/any"/>
    </http_server>

    <jobs>
      <job name="book" order="yes">
        <params><param name="hotel" value="Central"/></params>
        <set>
          <param name="booking" value="${hotel}/${guest}"/>
          <param name="margin" value="internal-figure"/>
        </set>
      </job>
      <job name="reserve" order="yes" tasks="4">
        <script language="shell"><![CDATA[
          quantity=$(tr -d '\n' < "$SCHEDULER_PAYLOAD" | sed -n 's/.*quantity[^>]*>\([0-9][0-9]*\)<.*/\1/p')
          exec > "$SCHEDULER_RETURN_PAYLOAD"
          if [ "$quantity" -gt 10 ]; then
            echo '<SoldOut xmlns="urn:partner:stock"><available>10</available></SoldOut>'
            exit 1
          fi
          echo '<ReserveResponse xmlns="urn:partner:stock">'
          echo "<ticket>T-$quantity</ticket><left>$((10 - quantity))</left></ReserveResponse>"
        ]]></script>
      </job>
      <job name="count" order="yes" tasks="4">
        <script language="shell"><![CDATA[
          echo '<CountResponse xmlns="urn:partner:stock"><available>10</available></CountResponse>' \
            > "$SCHEDULER_RETURN_PAYLOAD"
        ]]></script>
      </job>
      <job name="record" order="yes" tasks="4">
        <script language="shell"><![CDATA[
          echo "folder=$SCHEDULER_ORDER_DIR" >> "$SCHEDULER_RETURN_VALUES"
        ]]></script>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="book">
        <job_chain_node state="book" job="book" next_state="done" error_state="error"/>
        <job_chain_node.end state="done"/>
        <job_chain_node.end state="error"/>
      </job_chain>
      <job_chain name="reserve">
        <job_chain_node state="reserve" job="reserve" next_state="done" error_state="sold_out"/>
        <job_chain_node.end state="done"/>
        <job_chain_node.end state="sold_out" fault_code="Client.SoldOut"/>
      </job_chain>
      <job_chain name="count">
        <job_chain_node state="count" job="count" next_state="done"/>
        <job_chain_node.end state="done"/>
      </job_chain>
      <job_chain name="record">
        <job_chain_node state="record" job="record" next_state="done"/>
        <job_chain_node.end state="done"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
