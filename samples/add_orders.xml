<?xml version="1.0" encoding="UTF-8"?>
<!-- A REST call in JS7's form: it adds two orders through this gateway's own API, and a script gets their ids.
     curl -d '<add_order job_chain="add_orders"/>' http://localhost:4444/ -->
<spooler>
  <config>
    <jobs>
      <job name="sample_add_orders" order="yes" title="Adds two orders">
        <params>
          <param name="url" value="${gateway.url}/joc/api"/>
          <param name="workflow" value="/greet"/>
          <param name="request"><![CDATA[{
            "endpoint": "/orders/add",
            "method": "POST",
            "body": {
              "controllerId": "${js7ControllerId}",
              "orders": [
                {"workflowPath": "${workflow}", "orderName": "first", "arguments": {"name": "Ada"}},
                {"workflowPath": "${workflow}", "orderName": "second", "arguments": {"name": "Grace"}}
              ],
              "auditLog": {"comment": "Sent from ${js7WorkflowPath}"}
            }
          }]]></param>
          <param name="return_variable"><![CDATA[[
            {"_comment": "one id on each line", "name": "order_ids", "path": ".orderIds[] || --raw-output"}
          ]]]></param>
        </params>
        <http/>
      </job>

      <job name="sample_list_ids" order="yes" title="Logs the new orders' ids">
        <script language="shell"><![CDATA[
          printf '%s\n' "$SCHEDULER_PARAM_ORDER_IDS" | sed 's/^/Added /'
        ]]></script>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="add_orders">
        <job_chain_node state="add" job="sample_add_orders" next_state="list" error_state="error"/>
        <job_chain_node state="list" job="sample_list_ids" next_state="success" error_state="error"/>
        <job_chain_node.end state="success"/>
        <job_chain_node.end state="error"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
