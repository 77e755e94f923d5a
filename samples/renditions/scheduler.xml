<?xml version="1.0" encoding="UTF-8"?>
<!-- Job tickets: retrieve a folder's documents, then render and distribute each. Start it with ./run, and send
     curl -H 'Content-Type: text/xml' -d @sequential.xml http://localhost:4444/tickets
     or concurrent.xml. The PDFs appear in data/distributed. -->
<spooler>
  <config port="4444">
    <http_server>
      <web_service name="tickets" url_path="/tickets" job_chain="tickets"/>
    </http_server>

    <jobs>
      <job name="run_ticket" order="yes">
        <run_ticket>
          <service name="retrieve-documents" job="retrieve"/>
          <service name="render-pdf" job="render"/>
          <service name="distribute-rendition" job="distribute"/>
        </run_ticket>
      </job>
      <job name="retrieve" stop_on_error="no">
        <script language="shell">exec python3 "$SCHEDULER_HOME/library.py" retrieve</script>
      </job>
      <job name="render" tasks="4" stop_on_error="no">
        <script language="shell">exec python3 "$SCHEDULER_HOME/library.py" render</script>
      </job>
      <job name="distribute" tasks="4" stop_on_error="no">
        <script language="shell">exec python3 "$SCHEDULER_HOME/library.py" distribute</script>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="tickets">
        <job_chain_node state="run" job="run_ticket" next_state="done" error_state="failed"/>
        <job_chain_node.end state="done"/>
        <job_chain_node.end state="failed"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
