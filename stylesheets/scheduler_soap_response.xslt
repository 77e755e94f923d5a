<?xml version="1.0" encoding="UTF-8"?>
<!--
  The stock response stylesheet: turns a <spooler><answer> into the reply to a service's caller, and the
  <order> that <send_response> gives it into a bare sos:order.
-->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:sos="http://www.sos-berlin.com/scheduler" exclude-result-prefixes="sos">

  <!-- Of the request: 1.1, 1.2, or none if it had no envelope. -->
  <xsl:param name="soap_version" select="'1.1'"/>

  <!-- Commands stop at the first error, so the last result tells how they went. -->
  <xsl:template match="/">
    <xsl:apply-templates select="spooler/answer/*[last()]" mode="reply"/>
    <xsl:apply-templates select="order"/>
  </xsl:template>

  <xsl:template mode="reply" match="*">
    <service_response>
      <content>
        <xsl:choose>
          <xsl:when test="$soap_version = '1.1'">
            <soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/">
              <soapenv:Body><xsl:apply-templates select="."/></soapenv:Body>
            </soapenv:Envelope>
          </xsl:when>
          <xsl:when test="$soap_version = '1.2'">
            <soapenv:Envelope xmlns:soapenv="http://www.w3.org/2003/05/soap-envelope">
              <soapenv:Body><xsl:apply-templates select="."/></soapenv:Body>
            </soapenv:Envelope>
          </xsl:when>
          <xsl:otherwise><xsl:apply-templates select="."/></xsl:otherwise>
        </xsl:choose>
      </content>
    </service_response>
  </xsl:template>

  <!-- Faults. The gateway reports its own failures itself, so a refused command is the caller's doing. -->

  <xsl:template mode="reply" match="ERROR">
    <service_response>
      <content>
        <xsl:choose>
          <xsl:when test="$soap_version = '1.2'">
            <soapenv:Envelope xmlns:soapenv="http://www.w3.org/2003/05/soap-envelope">
              <soapenv:Body>
                <soapenv:Fault>
                  <soapenv:Code><soapenv:Value>soapenv:Sender</soapenv:Value></soapenv:Code>
                  <soapenv:Reason>
                    <soapenv:Text xml:lang="en"><xsl:value-of select="@text"/></soapenv:Text>
                  </soapenv:Reason>
                  <soapenv:Detail><sos:code><xsl:value-of select="@code"/></sos:code></soapenv:Detail>
                </soapenv:Fault>
              </soapenv:Body>
            </soapenv:Envelope>
          </xsl:when>
          <xsl:otherwise>
            <soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/">
              <soapenv:Body>
                <soapenv:Fault>
                  <faultcode>soapenv:Client</faultcode>
                  <faultstring><xsl:value-of select="@text"/></faultstring>
                  <detail><sos:code><xsl:value-of select="@code"/></sos:code></detail>
                </soapenv:Fault>
              </soapenv:Body>
            </soapenv:Envelope>
          </xsl:otherwise>
        </xsl:choose>
      </content>
    </service_response>
  </xsl:template>

  <!-- Results -->

  <xsl:template match="ok">
    <xsl:choose>
      <xsl:when test="order"><sos:orderId><xsl:value-of select="order/@id"/></sos:orderId></xsl:when>
      <xsl:when test="task"><sos:taskId><xsl:value-of select="task/@id"/></sos:taskId></xsl:when>
      <xsl:otherwise><sos:successResponse>true</sos:successResponse></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:template match="history">
    <xsl:choose>
      <xsl:when test="order"><xsl:apply-templates select="order"/></xsl:when>
      <xsl:otherwise><sos:history><xsl:apply-templates select="history.entry"/></sos:history></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- The answer to a command that has no form of its own here. -->
  <xsl:template match="*">
    <xsl:copy-of select="."/>
  </xsl:template>

  <xsl:template match="order">
    <sos:order>
      <sos:id><xsl:value-of select="@id"/></sos:id>
      <sos:state><xsl:value-of select="@state"/></sos:state>
      <sos:initialState><xsl:value-of select="@initial_state"/></sos:initialState>
      <sos:jobChain><xsl:value-of select="substring(@job_chain, 2)"/></sos:jobChain>
      <sos:job><xsl:value-of select="substring(@job, 1 + starts-with(@job, '/'))"/></sos:job>
      <sos:task><xsl:value-of select="@task"/></sos:task>
      <sos:inProcessSince><xsl:value-of select="@in_process_since"/></sos:inProcessSince>
      <sos:created><xsl:value-of select="@created"/></sos:created>
      <sos:priority><xsl:value-of select="@priority"/></sos:priority>
      <sos:webService><xsl:value-of select="@web_service"/></sos:webService>
      <sos:params>
        <xsl:for-each select="payload/params/param">
          <sos:param>
            <sos:name><xsl:value-of select="@name"/></sos:name>
            <sos:value><xsl:value-of select="@value"/></sos:value>
          </sos:param>
        </xsl:for-each>
      </sos:params>
      <sos:xml_payload><xsl:copy-of select="xml_payload/node()"/></sos:xml_payload>
      <xsl:for-each select="data_payload">
        <sos:payload><xsl:copy-of select="@* | text()"/></sos:payload>
      </xsl:for-each>
      <!-- An order that a job is sending has no outcome yet. -->
      <xsl:if test="parent::*">
        <sos:status><xsl:value-of select="@status"/></sos:status>
        <sos:steps><xsl:apply-templates select="history.entry"/></sos:steps>
      </xsl:if>
    </sos:order>
  </xsl:template>

  <xsl:template match="history.entry">
    <sos:step>
      <sos:task><xsl:value-of select="@task"/></sos:task>
      <sos:job><xsl:value-of select="@job_name"/></sos:job>
      <sos:state><xsl:value-of select="@state"/></sos:state>
      <sos:started><xsl:value-of select="@start_time"/></sos:started>
      <xsl:if test="@end_time">
        <sos:ended><xsl:value-of select="@end_time"/></sos:ended>
        <sos:exitCode><xsl:value-of select="@exit_code"/></sos:exitCode>
      </xsl:if>
      <xsl:if test="@error_text"><sos:error><xsl:value-of select="@error_text"/></sos:error></xsl:if>
      <xsl:if test="log"><sos:log><xsl:value-of select="log"/></sos:log></xsl:if>
    </sos:step>
  </xsl:template>
</xsl:stylesheet>
