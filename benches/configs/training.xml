<spooler>
  <config>
    <http_server>
      <web_service name="accept" url_path="/accept"><params><param name="jobchain" value="empty"/></params></web_service>
      <web_service name="steps" url_path="/steps" job_chain="steps"/>
      <web_service name="shell" url_path="/shell" job_chain="shell"/>
      <web_service name="javascript" url_path="/javascript" job_chain="javascript"/>
      <web_service name="worker" url_path="/worker" job_chain="worker"/>
      <web_service name="fetch" url_path="/fetch" job_chain="fetch"/>
      <web_service name="split" url_path="/split" job_chain="split"/>
    </http_server>
    <jobs>
      <job name="empty" order="yes"><set/></job>
      <job name="label" order="yes"><set title="Order ${order.id}"><param name="seen" value="yes"/></set></job>
      <job name="shell" order="yes" tasks="8"><script language="shell">echo "$SCHEDULER_ORDER_ID"</script></job>
      <job name="javascript" order="yes" tasks="4">
        <script language="javascript">
          function spooler_process() {
            spooler_task.order.params.set_var("id", spooler_task.order.id);
            return true;
          }
        </script>
      </job>
      <job name="worker" order="yes" tasks="4"><worker command="python3 count.py"/></job>
      <job name="fetch" order="yes">
        <http url="MOCK/site/export.json"><extract name="first" jq=".items[0].n"/></http>
      </job>
      <job name="split" order="yes"><split jq=".items[]" job_chain="empty" mode="concurrent"/></job>
    </jobs>
    <job_chains>
      <job_chain name="empty"><job_chain_node state="work" job="empty"/></job_chain>
      <job_chain name="steps">
        <job_chain_node state="label" job="label" next_state="work" error_state="error"/>
        <job_chain_node state="work" job="empty" next_state="done" error_state="error"/>
        <job_chain_node state="done"/>
        <job_chain_node state="error"/>
      </job_chain>
      <job_chain name="shell"><job_chain_node state="work" job="shell"/></job_chain>
      <job_chain name="javascript"><job_chain_node state="work" job="javascript"/></job_chain>
      <job_chain name="worker"><job_chain_node state="work" job="worker"/></job_chain>
      <job_chain name="fetch"><job_chain_node state="work" job="fetch"/></job_chain>
      <job_chain name="split"><job_chain_node state="work" job="split"/></job_chain>
    </job_chains>
  </config>
</spooler>
