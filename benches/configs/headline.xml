<spooler>
  <config>
    <http_server>
      <web_service name="one" url_path="/one"><params><param name="jobchain" value="one"/></params></web_service>
      <web_service name="three" url_path="/three" job_chain="three"/>
      <web_service name="shell" url_path="/shell" job_chain="shell"/>
    </http_server>
    <jobs>
      <job name="request" order="yes"><set/></job>
      <job name="work" order="yes"><set/></job>
      <job name="response" order="yes"><set/></job>
      <job name="shell" order="yes" tasks="16"><script language="shell">#!/bin/sh
echo hello</script></job>
    </jobs>
    <job_chains>
      <job_chain name="one"><job_chain_node state="work" job="work"/></job_chain>
      <job_chain name="three">
        <job_chain_node state="request" job="request"/>
        <job_chain_node state="work" job="work"/>
        <job_chain_node state="response" job="response"/>
      </job_chain>
      <job_chain name="shell"><job_chain_node state="work" job="shell"/></job_chain>
    </job_chains>
  </config>
</spooler>
