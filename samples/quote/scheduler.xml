<?xml version="1.0" encoding="UTF-8"?>
<!--
  A shell script as a typed service.

    curl 'http://localhost:4444/quote?wsdl'
    curl -d '{"article":"A-100","quantity":3}' http://localhost:4444/quote
-->
<spooler>
  <config port="4444">
    <http_server>
      <web_service name="quote" url_path="/quote" job_chain="quote">
        <input>
          <param name="article" required="yes" pattern="[A-Z]-[0-9]{3}" description="The article's number"/>
          <param name="quantity" type="integer" default="1" pattern="[1-9][0-9]{0,5}"/>
          <param name="express" type="boolean" default="false"/>
        </input>
        <output>
          <param name="total" type="decimal" required="yes" description="In euros"/>
          <param name="days" type="integer" required="yes" description="Until delivery"/>
        </output>
      </web_service>
    </http_server>

    <jobs>
      <job name="price" order="yes" tasks="8">
        <script language="shell"><![CDATA[
          [ "$SCHEDULER_PARAM_ARTICLE" = A-100 ] || exit 1
          cents=$((SCHEDULER_PARAM_QUANTITY * 1250))
          if [ "$SCHEDULER_PARAM_EXPRESS" = true ]; then days=1; else days=4; fi
          printf 'total=%d.%02d\ndays=%d\n' $((cents / 100)) $((cents % 100)) $days >> "$SCHEDULER_RETURN_VALUES"
        ]]></script>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="quote">
        <job_chain_node state="price" job="price" next_state="quoted" error_state="unknown_article"/>
        <job_chain_node.end state="quoted"/>
        <job_chain_node.end state="unknown_article" fault_code="Client.UnknownArticle"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
