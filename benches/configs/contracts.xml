<spooler>
  <config>
    <http_server>
      <web_service name="plain" url_path="/plain" job_chain="empty"/>
      <web_service name="validated" url_path="/validated" job_chain="empty">
        <input><payload schema="greetings.xsd" element="greetings"/></input>
      </web_service>
      <web_service name="basic" url_path="/basic" job_chain="empty">
        <http.authentication><http.user name="ann" password_hash="HASH"/></http.authentication>
      </web_service>
      <web_service name="bearer" url_path="/bearer" job_chain="empty">
        <http.authentication><http.user name="shop" token="a-token-for-the-benchmark"/></http.authentication>
      </web_service>
    </http_server>
    <jobs>
      <job name="empty" order="yes"><set/></job>
    </jobs>
    <job_chains>
      <job_chain name="empty"><job_chain_node state="work" job="empty"/></job_chain>
    </job_chains>
  </config>
</spooler>
