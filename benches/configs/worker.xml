<spooler>
  <config>
    <http_server>
      <web_service name="count" url_path="/count" job_chain="count"/>
    </http_server>
    <jobs>
      <job name="count" order="yes" tasks="16"><worker command="python3 count.py"/></job>
    </jobs>
    <job_chains>
      <job_chain name="count"><job_chain_node state="work" job="count"/></job_chain>
    </job_chains>
  </config>
</spooler>
