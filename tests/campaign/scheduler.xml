<spooler>
  <config>
    <locks><lock name="ledger"/></locks>
    <http_server>
      <web_service name="later" url_path="/later"><params><param name="jobchain" value="work"/></params></web_service>
      <web_service name="now" url_path="/now" job_chain="work" timeout="5"/>
    </http_server>
    <jobs>
      <job name="prepare" order="yes" tasks="@TASKS@"><process file="@HOME@/step" param="@HOME@ tasks 3"/></job>
      <job name="mark" order="yes"><set><param name="marked" value="${order.id}"/></set></job>
      <job name="book" order="yes" tasks="9">
        <lock.use lock="ledger"/>
        <process file="@HOME@/step" param="@HOME@ lock 1"/>
      </job>
    </jobs>
    <job_chains>
      <job_chain name="work">
        <job_chain_node state="prepare" job="prepare" next_state="mark" error_state="error"/>
        <job_chain_node state="mark" job="mark" next_state="book" error_state="error"/>
        <job_chain_node state="book" job="book" next_state="done" error_state="error"/>
        <job_chain_node.end state="done"/>
        <job_chain_node.end state="error"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
