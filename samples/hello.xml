<?xml version="1.0" encoding="UTF-8"?>
<!-- One job behind two services. Post samples/add_order.xml to either. -->
<spooler>
  <config>
    <http_server>
      <!-- Asynchronous: answers with the order's id as soon as the order is on disk. -->
      <web_service name="hello" url_path="/hello"
                   request_xslt_stylesheet="scheduler_soap_request.xslt"
                   response_xslt_stylesheet="scheduler_soap_response.xslt">
        <params>
          <param name="jobchain" value="hello"/>
        </params>
      </web_service>

      <!-- Synchronous: the caller waits until a job of the chain answers. -->
      <web_service name="hello_service" url_path="/hello_service" job_chain="hello_service"/>
    </http_server>

    <jobs>
      <job name="sample_hello_request" order="yes" title="Makes parameters of the request">
        <read_request stylesheet="hello_request.xslt"/>
      </job>

      <job name="sample_hello_world" order="yes" title="Logs what the order holds" tasks="8">
        <script language="shell"><![CDATA[
          echo "order $SCHEDULER_ORDER_ID says hello to ${SCHEDULER_PARAM_HELLO:-nobody in particular}"
          if [ -s "$SCHEDULER_PAYLOAD" ]; then cat "$SCHEDULER_PAYLOAD"; fi
        ]]></script>
      </job>

      <job name="sample_hello_response" order="yes" title="Sends the order to the caller">
        <send_response stylesheet="scheduler_soap_response.xslt"/>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="hello">
        <job_chain_node state="process" job="sample_hello_world" next_state="success" error_state="error"/>
        <job_chain_node.end state="success"/>
        <job_chain_node.end state="error"/>
      </job_chain>

      <job_chain name="hello_service">
        <job_chain_node state="request" job="sample_hello_request" next_state="process" error_state="error"/>
        <job_chain_node state="process" job="sample_hello_world" next_state="response" error_state="error"/>
        <job_chain_node state="response" job="sample_hello_response" next_state="success" error_state="error"/>
        <job_chain_node.end state="success"/>
        <job_chain_node.end state="error"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
