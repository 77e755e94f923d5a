<spooler>
  <config>
    <http_server>
      <web_service name="empty" url_path="/empty" job_chain="empty"/>
      <web_service name="javascript" url_path="/javascript" job_chain="javascript"/>
    </http_server>
    <jobs>
      <job name="empty" order="yes"><set/></job>
      <job name="javascript" order="yes" tasks="8">
        <script language="javascript">
          function spooler_process() {
            spooler_task.order.params.set_var("answer", 6 * 7);
            return true;
          }
        </script>
      </job>
    </jobs>
    <job_chains>
      <job_chain name="empty"><job_chain_node state="work" job="empty"/></job_chain>
      <job_chain name="javascript"><job_chain_node state="work" job="javascript"/></job_chain>
    </job_chains>
  </config>
</spooler>
