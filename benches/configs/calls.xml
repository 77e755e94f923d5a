<spooler>
  <config>
    <http_server>
      <web_service name="fetch" url_path="/fetch"><params><param name="jobchain" value="fetch"/></params></web_service>
    </http_server>
    <jobs>
      <job name="fetch" order="yes">
        <http url="MOCK/site/export.json"><extract name="phase" jq=".export.phase || -r"/></http>
      </job>
      <job name="poll" order="yes">
        <http url="MOCK/site/export.json">
          <extract name="phase" jq=".export.phase || -r"/>
          <retry count="5" interval="3600"><when param="phase" is="equals" value="done"/></retry>
        </http>
      </job>
    </jobs>
    <job_chains>
      <job_chain name="fetch"><job_chain_node state="work" job="fetch"/></job_chain>
      <job_chain name="poll"><job_chain_node state="work" job="poll"/></job_chain>
    </job_chains>
  </config>
</spooler>
