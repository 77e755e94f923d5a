<spooler>
  <config https_port="0">
    <http_server>
      <tls certificate="cert.pem" key="key.pem"/>
      <web_service name="empty" url_path="/empty" job_chain="empty"/>
    </http_server>
    <jobs>
      <job name="empty" order="yes"><set/></job>
    </jobs>
    <job_chains>
      <job_chain name="empty"><job_chain_node state="work" job="empty"/></job_chain>
    </job_chains>
  </config>
</spooler>
