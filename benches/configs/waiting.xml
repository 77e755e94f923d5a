<spooler>
  <config>
    <jobs>
      <job name="wait" order="yes" tasks="1000"><script language="shell">sleep 0.5</script></job>
    </jobs>
    <job_chains>
      <job_chain name="wait"><job_chain_node state="work" job="wait"/></job_chain>
    </job_chains>
  </config>
</spooler>
