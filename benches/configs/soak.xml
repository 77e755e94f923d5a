<spooler>
  <config>
    <http_server>
      <web_service name="empty" url_path="/empty" job_chain="empty"/>
      <web_service name="shell" url_path="/shell" job_chain="shell"/>
      <web_service name="javascript" url_path="/javascript" job_chain="javascript"/>
      <web_service name="split" url_path="/split" job_chain="split"/>
    </http_server>
    <jobs>
      <job name="empty" order="yes"><set/></job>
      <job name="shell" order="yes" tasks="16"><script language="shell">echo hello</script></job>
      <job name="javascript" order="yes" tasks="8">
        <script language="javascript">
          function spooler_process() {
            spooler_task.order.params.set_var("answer", 6 * 7);
            return true;
          }
        </script>
      </job>
      <job name="split" order="yes"><split jq=".items[]" job_chain="empty" mode="concurrent"/></job>
    </jobs>
    <job_chains>
      <job_chain name="empty"><job_chain_node state="work" job="empty"/></job_chain>
      <job_chain name="shell"><job_chain_node state="work" job="shell"/></job_chain>
      <job_chain name="javascript"><job_chain_node state="work" job="javascript"/></job_chain>
      <job_chain name="split"><job_chain_node state="work" job="split"/></job_chain>
    </job_chains>
  </config>
</spooler>
