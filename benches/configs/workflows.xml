<spooler>
  <config>
    <http_server>
      <web_service name="empty" url_path="/empty" job_chain="empty"/>
      <web_service name="split" url_path="/split" job_chain="split"/>
      <web_service name="ticket" url_path="/ticket" job_chain="ticket"/>
    </http_server>
    <jobs>
      <job name="empty" order="yes"><set/></job>
      <job name="split" order="yes"><split jq=".items[]" job_chain="empty" mode="concurrent"/></job>
      <job name="ticket" order="yes"><run_ticket><service name="empty" job="empty"/></run_ticket></job>
    </jobs>
    <job_chains>
      <job_chain name="empty"><job_chain_node state="work" job="empty"/></job_chain>
      <job_chain name="split"><job_chain_node state="work" job="split"/></job_chain>
      <job_chain name="ticket"><job_chain_node state="work" job="ticket"/></job_chain>
    </job_chains>
  </config>
</spooler>
