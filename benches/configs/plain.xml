<spooler>
  <config>
    <http_server>
      <web_service name="empty" url_path="/empty" job_chain="empty"/>
      <web_service name="busy" url_path="/busy" job_chain="busy"/>
      <web_service name="shell" url_path="/shell" job_chain="shell"/>
      <web_service name="noisy" url_path="/noisy" job_chain="noisy"/>
    </http_server>
    <jobs>
      <job name="empty" order="yes"><set/></job>
      <job name="busy" order="yes"><set/></job>
      <job name="shell" order="yes" tasks="16"><script language="shell">echo hello</script></job>
      <job name="noisy" order="yes" tasks="2"><script language="shell">seq 1400000</script></job>
    </jobs>
    <job_chains>
      <job_chain name="empty"><job_chain_node state="work" job="empty"/></job_chain>
      <job_chain name="busy"><job_chain_node state="work" job="busy"/></job_chain>
      <job_chain name="shell"><job_chain_node state="work" job="shell"/></job_chain>
      <job_chain name="noisy"><job_chain_node state="work" job="noisy"/></job_chain>
    </job_chains>
  </config>
</spooler>
