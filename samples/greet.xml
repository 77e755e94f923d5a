<?xml version="1.0" encoding="UTF-8"?>
<!-- A shell script as a service, for SOAP, JSON and forms: curl -d name=Ada http://localhost:4444/greet -->
<spooler>
  <config>
    <http_server>
      <web_service name="greet" url_path="/greet" job_chain="greet"/>
    </http_server>

    <jobs>
      <job name="sample_greet" order="yes" title="Greets the caller by name" tasks="8">
        <script language="shell"><![CDATA[
          name=$(printf %s "${SCHEDULER_PARAM_NAME:-stranger}" | tr '\r\n' '  ')
          printf 'greeting=Hello, %s!\n' "$name" >> "$SCHEDULER_RETURN_VALUES"
        ]]></script>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="greet">
        <job_chain_node state="greet" job="sample_greet" next_state="success" error_state="error"/>
        <job_chain_node.end state="success"/>
        <job_chain_node.end state="error"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
