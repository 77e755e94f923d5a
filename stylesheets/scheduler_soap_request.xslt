<?xml version="1.0" encoding="UTF-8"?>
<!--
  The stock request stylesheet: turns the operation in a <service_request> into an XML command.

  It runs on every call, so the way of addOrder is kept short: names are told apart by match patterns, which
  are looked up in a table, rather than by predicates. Toolkits send children with and without a namespace,
  hence each name in both forms. libxml2 takes quadratic time to unite two long lists of nodes, and to sort
  text and comments, so nothing here does either.
-->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:sos="http://www.sos-berlin.com/scheduler"
                xmlns:soap11="http://schemas.xmlsoap.org/soap/envelope/"
                xmlns:soap12="http://www.w3.org/2003/05/soap-envelope"
                exclude-result-prefixes="sos soap11 soap12">

  <!-- The chain that the service is bound to. -->
  <xsl:param name="jobchain"/>

  <xsl:template match="/">
    <xsl:apply-templates select="service_request/content/*"/>
  </xsl:template>

  <xsl:template match="soap11:Envelope">
    <xsl:apply-templates select="soap11:Body"/>
  </xsl:template>

  <xsl:template match="soap12:Envelope">
    <xsl:apply-templates select="soap12:Body"/>
  </xsl:template>

  <xsl:template match="soap11:Body | soap12:Body">
    <xsl:choose>
      <xsl:when test="count(*) = 1"><xsl:apply-templates select="*"/></xsl:when>
      <xsl:when test="/service_request/web_service/@job_chain">
        <xsl:for-each select=".."><xsl:call-template name="as-payload"/></xsl:for-each>
      </xsl:when>
      <xsl:otherwise>
        <service_response fault="the SOAP Body must hold one operation, and it holds {count(*)}"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- Operations -->

  <xsl:template match="sos:addOrder | addOrder">
    <add_order job_chain="{$jobchain}" web_service="{/service_request/web_service/@name}">
      <xsl:call-template name="attributes"/>
      <params><xsl:apply-templates select="*" mode="param"/></params>
      <xsl:apply-templates select="*" mode="payload"/>
    </add_order>
  </xsl:template>

  <xsl:template match="sos:startJob | startJob">
    <start_job web_service="{/service_request/web_service/@name}">
      <xsl:call-template name="attributes"/>
      <params><xsl:apply-templates select="*" mode="param"/></params>
      <xsl:apply-templates select="*" mode="payload"/>
    </start_job>
  </xsl:template>

  <xsl:template match="sos:modifyJob | modifyJob">
    <modify_job><xsl:call-template name="attributes"/></modify_job>
  </xsl:template>

  <xsl:template match="sos:showOrder | showOrder">
    <show_order job_chain="{$jobchain}" what="payload">
      <xsl:call-template name="attributes"/>
      <xsl:call-template name="hide-logs"><xsl:with-param name="what" select="'payload'"/></xsl:call-template>
    </show_order>
  </xsl:template>

  <xsl:template match="sos:showHistory | showHistory | sos:show_history | show_history">
    <show_history>
      <xsl:copy-of select="@*[not(namespace-uri())]"/>
      <xsl:call-template name="attributes"/>
      <xsl:call-template name="hide-logs"><xsl:with-param name="what" select="''"/></xsl:call-template>
    </show_history>
  </xsl:template>

  <!-- Logs are for operators, so the caller of a bound service does not choose what it is shown. -->
  <xsl:template name="hide-logs">
    <xsl:param name="what"/>
    <xsl:if test="$jobchain"><xsl:attribute name="what"><xsl:value-of select="$what"/></xsl:attribute></xsl:if>
  </xsl:template>

  <!-- A synchronous service hands any other operation to its chain. -->
  <xsl:template match="*">
    <xsl:choose>
      <xsl:when test="/service_request/web_service/@job_chain"><xsl:call-template name="as-payload"/></xsl:when>
      <xsl:otherwise>
        <service_response fault="there is no operation `{local-name()}` in the namespace `{namespace-uri()}`; use addOrder, startJob, modifyJob, showOrder or showHistory in `http://www.sos-berlin.com/scheduler`"/>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:template name="as-payload">
    <add_order job_chain="{$jobchain}" web_service="{/service_request/web_service/@name}">
      <xml_payload><xsl:copy-of select="."/></xml_payload>
    </add_order>
  </xsl:template>

  <!-- Children that become attributes. An empty one counts as absent; the command refuses one that it lacks. -->

  <!-- Each is compared with all its siblings, so there must be few. -->
  <xsl:template name="attributes">
    <xsl:choose>
      <xsl:when test="*[25] and *[not(self::sos:param or self::param)][25]">
        <xsl:attribute name="fault">
          <xsl:value-of select="concat('`', local-name(), '` takes at most 24 elements besides `param`')"/>
        </xsl:attribute>
      </xsl:when>
      <xsl:otherwise><xsl:apply-templates select="*" mode="attribute"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <xsl:template mode="attribute" match="sos:jobchain | jobchain | sos:jobChain | jobChain">
    <xsl:if test="../*[translate(local-name(), 'C', 'c') = 'jobchain'][normalize-space()][2]">
      <xsl:call-template name="repeated"/>
    </xsl:if>
    <xsl:call-template name="attribute"><xsl:with-param name="name" select="'job_chain'"/></xsl:call-template>
  </xsl:template>

  <xsl:template mode="attribute" match="sos:orderId | orderId">
    <xsl:if test="normalize-space() and normalize-space(../sos:order | ../order)">
      <xsl:call-template name="repeated"/>
    </xsl:if>
    <xsl:call-template name="attribute"><xsl:with-param name="name" select="'order'"/></xsl:call-template>
  </xsl:template>

  <xsl:template mode="attribute" name="attribute"
                match="sos:id | id | sos:title | title | sos:priority | priority | sos:replace | replace
                       | sos:at | at | sos:after | after | sos:job | job | sos:name | name | sos:cmd | cmd
                       | sos:order | order | sos:prev | prev | sos:next | next | sos:what | what">
    <xsl:param name="name" select="local-name()"/>
    <xsl:variable name="word" select="normalize-space()"/>
    <xsl:if test="$word">
      <xsl:if test="following-sibling::*[local-name() = local-name(current())][normalize-space()]">
        <xsl:call-template name="repeated"/>
      </xsl:if>
      <!-- Text that stands on a line of its own is tidied; any other is kept as it is. -->
      <xsl:attribute name="{$name}">
        <xsl:choose>
          <xsl:when test="starts-with(., substring($word, 1, 1))
                          and normalize-space(substring(., string-length()))"><xsl:value-of select="."/></xsl:when>
          <xsl:otherwise><xsl:value-of select="$word"/></xsl:otherwise>
        </xsl:choose>
      </xsl:attribute>
    </xsl:if>
  </xsl:template>

  <xsl:template mode="attribute" match="sos:xml_payload | xml_payload">
    <xsl:if test="following-sibling::*[local-name() = 'xml_payload']"><xsl:call-template name="repeated"/></xsl:if>
  </xsl:template>

  <!-- A misspelt or repeated name is refused, since a value would be lost. -->

  <xsl:template name="repeated">
    <xsl:attribute name="fault">
      <xsl:value-of select="concat('`', local-name(..), '` takes only one `', local-name(), '`')"/>
    </xsl:attribute>
  </xsl:template>

  <xsl:template mode="attribute" match="sos:param | param">
    <xsl:if test="count(* | @*) > 2">
      <xsl:for-each select="(*[self::sos:name or self::name] | @name)[2]
                            | (*[self::sos:value or self::value] | @value)[2]">
        <xsl:call-template name="repeated"/>
      </xsl:for-each>
    </xsl:if>
    <xsl:apply-templates select="*" mode="part"/>
  </xsl:template>

  <xsl:template mode="attribute" match="sos:params | params">
    <xsl:for-each select="*[not(self::sos:param or self::param)]"><xsl:call-template name="stranger"/></xsl:for-each>
    <xsl:apply-templates select="*[self::sos:param or self::param]" mode="attribute"/>
  </xsl:template>

  <xsl:template mode="part" match="sos:name | name | sos:value | value"/>

  <xsl:template mode="part" match="*"><xsl:call-template name="stranger"/></xsl:template>

  <xsl:template mode="attribute" name="stranger" match="*">
    <xsl:attribute name="fault">
      <xsl:value-of select="concat('`', local-name(..), '` takes no element `', name(), '`')"/>
    </xsl:attribute>
  </xsl:template>

  <!-- Parameters, with or without a wrapper, and with name and value as elements or attributes. -->

  <xsl:template mode="param" match="sos:param | param">
    <param name="{normalize-space(sos:name[1] | name[1] | @name)}" value="{sos:value[1] | value[1] | @value}"/>
  </xsl:template>

  <xsl:template mode="param" match="sos:params | params">
    <xsl:apply-templates select="*" mode="param"/>
  </xsl:template>

  <xsl:template mode="param" match="*"/>

  <xsl:template mode="payload" match="sos:xml_payload | xml_payload">
    <xml_payload><xsl:apply-templates mode="copy"/></xml_payload>
  </xsl:template>

  <xsl:template mode="copy" match="*"><xsl:copy-of select="."/></xsl:template>

  <xsl:template mode="payload" match="*"/>
</xsl:stylesheet>
