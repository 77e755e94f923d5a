<spooler>
  <config>
    <http_server>
      <web_service name="shout" url_path="/shout" job_chain="shout"/>
    </http_server>
    <jobs>
      <job name="shout" order="yes"><transform stylesheet="shout.xslt"/></job>
    </jobs>
    <job_chains>
      <job_chain name="shout"><job_chain_node state="work" job="shout"/></job_chain>
    </job_chains>
  </config>
</spooler>
