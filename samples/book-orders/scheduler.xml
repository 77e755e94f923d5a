<?xml version="1.0" encoding="UTF-8"?>
<!-- A print shop takes book orders from a web shop. Start it with ./run, which also starts a mock of that shop.
     Books and covers appear in data/printer, and the shop's receipts in data/receipts. -->
<spooler>
  <config port="4444">
    <jobs>
      <job name="sort" order="yes"><set/></job>
      <job name="to_xml" order="yes"><convert to="xml"/></job>

      <job name="read_order" order="yes"><transform stylesheet="order.xslt" output="params"/></job>
      <job name="name_order" order="yes"><set title="Order ${shop_order} for ${customer}"/></job>
      <job name="fetch_tickets" order="yes">
        <http url="${env.SHOP_URL}/tickets">
          <query name="orderId" value="${shop_order}"/>
          <retry count="5" interval="2"/>
        </http>
      </job>
      <job name="split" order="yes"><split xpath="//JobTicket" mode="concurrent" title="${shop_order}"/></job>
      <job name="await_receipt" order="yes">
        <exchange send_to="data/to-shop" name="${shop_order}.xml"
                  collect_from="data/from-shop" result="${shop_order}.txt"
                  timeout="600" interval="0.25" steady_for="0.25"/>
      </job>
      <job name="file_receipt" order="yes" stop_on_error="no">
        <script language="shell"><![CDATA[
          set -e
          mkdir -p "$SCHEDULER_HOME/data/receipts"
          cp "$SCHEDULER_PAYLOAD" "$SCHEDULER_HOME/data/receipts/$SCHEDULER_ORDER_ID.txt"
        ]]></script>
      </job>

      <job name="read_ticket" order="yes"><transform stylesheet="ticket.xslt" output="params"/></job>
      <job name="download" order="yes">
        <download url="${file}" to="print.pdf" allow_hosts="127.0.0.1"><retry count="5" interval="2"/></download>
      </job>
      <job name="print" order="yes" tasks="2" stop_on_error="no">
        <script language="shell"><![CDATA[
          set -e
          printer="$SCHEDULER_HOME/data/printer"
          mkdir -p "$printer"
          cp "$SCHEDULER_PARAM_DOWNLOAD_PATH" "$printer/.$SCHEDULER_ORDER_ID"
          mv "$printer/.$SCHEDULER_ORDER_ID" "$printer/$SCHEDULER_ORDER_ID.pdf"
          echo "$SCHEDULER_PARAM_COPIES copies of $SCHEDULER_PARAM_TITLE ($SCHEDULER_PARAM_TYPE)"
        ]]></script>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="books">
        <http_order_source interval="0.5" key=".Order.orderId">
          <http url="${env.SHOP_URL}/orders/next"/>
          <ack><http method="DELETE" url="${env.SHOP_URL}/orders/${source.key}"/></ack>
        </http_order_source>

        <notify state="printed">
          <http method="POST" url="${env.SHOP_URL}/printed">
            <body type="application/json">
              {"orderId": "${shop_order}", "itemnumber": "${itemnumber}", "job": "${order.id}"}
            </body>
          </http>
        </notify>

        <!-- A child's id is its parent's, a dot and a number. -->
        <job_chain_node state="sort" job="sort" error_state="failed">
          <route to="order_to_xml"><when param="order.id" is="unlike" value="*.*"/></route>
          <route to="read_ticket"><when param="order.id" is="like" value="*.*"/></route>
        </job_chain_node>

        <job_chain_node state="order_to_xml" job="to_xml" error_state="failed"/>
        <job_chain_node state="read_order" job="read_order" error_state="failed"/>
        <job_chain_node state="name_order" job="name_order" error_state="failed"/>
        <job_chain_node state="fetch_tickets" job="fetch_tickets" error_state="failed"/>
        <job_chain_node state="tickets_to_xml" job="to_xml" error_state="failed"/>
        <job_chain_node state="split" job="split" error_state="failed"/>
        <job_chain_node state="await_receipt" job="await_receipt" error_state="failed"/>
        <job_chain_node state="file_receipt" job="file_receipt" error_state="failed"/>
        <job_chain_node.end state="complete"/>

        <job_chain_node state="read_ticket" job="read_ticket" error_state="failed"/>
        <job_chain_node state="download" job="download" error_state="failed"/>
        <job_chain_node state="print" job="print" error_state="failed"/>
        <job_chain_node.end state="printed"/>

        <job_chain_node.end state="failed"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
