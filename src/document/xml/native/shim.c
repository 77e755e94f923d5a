/* What Rust cannot do by itself: take variadic calls, and reach into structures whose layout differs between
 * releases of the libraries. */

#include <stdarg.h>
#include <stdio.h>

#include <libxml/parserInternals.h>
#include <libxml/xpath.h>
#include <libxslt/imports.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/xsltutils.h>

typedef void (*text_sink)(const char *text);

static void format_report(void *sink, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ((text_sink)sink)(text);
}

void shim_init_process(text_sink sink) {
    xsltSecurityPrefsPtr prefs = xsltNewSecurityPrefs();
    xsltSetSecurityPrefs(prefs, XSLT_SECPREF_WRITE_FILE, xsltSecurityForbid);
    xsltSetSecurityPrefs(prefs, XSLT_SECPREF_CREATE_DIRECTORY, xsltSecurityForbid);
    xsltSetSecurityPrefs(prefs, XSLT_SECPREF_WRITE_NETWORK, xsltSecurityForbid);
    xsltSetDefaultSecurityPrefs(prefs);
    xsltSetGenericErrorFunc((void *)sink, format_report);
}

void shim_init_thread(text_sink sink) {
    xmlSetGenericErrorFunc((void *)sink, format_report);
}

/* A parser that learns no entity, even from a DOCTYPE that the first reading has missed. */
xmlParserCtxtPtr shim_new_parser(void) {
    xmlParserCtxtPtr parser = xmlNewParserCtxt();
    if (parser != NULL) {
        parser->sax->entityDecl = NULL;
        parser->sax->unparsedEntityDecl = NULL;
    }
    return parser;
}

/* A parser that reports the same errors, but leaves its document empty. */
xmlParserCtxtPtr shim_new_checker(void) {
    xmlParserCtxtPtr parser = shim_new_parser();
    if (parser != NULL) {
        xmlSAXHandlerPtr sax = parser->sax;
        sax->startElementNs = NULL;
        sax->endElementNs = NULL;
        sax->startElement = NULL;
        sax->endElement = NULL;
        sax->characters = sax->ignorableWhitespace = sax->cdataBlock = NULL;
        sax->comment = sax->reference = NULL;
        sax->processingInstruction = NULL;
    }
    return parser;
}

/* The text is copied. */
xmlParserInputPtr shim_new_input(xmlParserCtxtPtr parser, const char *url, const char *text, int length) {
    xmlParserInputBufferPtr buffer = xmlParserInputBufferCreateMem(text, length, XML_CHAR_ENCODING_NONE);
    xmlParserInputPtr input = xmlNewIOInputStream(parser, buffer, XML_CHAR_ENCODING_NONE);
    if (input != NULL)
        input->filename = (char *)xmlStrdup(BAD_CAST url);
    return input;
}

xmlXPathContextPtr shim_new_xpath(xmlDocPtr document, xmlNodePtr node) {
    xmlXPathContextPtr xpath = xmlXPathNewContext(document);
    if (xpath != NULL) {
        xpath->node = node;
        xpath->contextSize = 1;
        xpath->proximityPosition = 1;
        xpath->flags = XML_XPATH_CHECKNS | XML_XPATH_NOVAR;
    }
    return xpath;
}

/* With a limit of 1, the evaluation under way ends at its next step. */
void shim_limit_xpath(xmlXPathContextPtr xpath, unsigned long operations) {
    xpath->opLimit = operations;
}

int shim_xpath_is_spent(xmlXPathContextPtr xpath) {
    return xpath->opCount >= xpath->opLimit;
}

xmlXPathContextPtr shim_limit_transform(xsltTransformContextPtr transform, unsigned long operations, int depth) {
    transform->opLimit = operations;
    transform->maxTemplateDepth = depth;
    transform->maxTemplateVars = depth * 20;
    return transform->xpathCtxt;
}

int shim_transform_is_spent(xsltTransformContextPtr transform) {
    return transform->opCount >= transform->opLimit;
}

int shim_transform_failed(xsltTransformContextPtr transform) {
    return transform->state != XSLT_STATE_OK;
}

int shim_stylesheet_errors(xsltStylesheetPtr style) {
    int errors = 0;
    for (; style != NULL; style = xsltNextImport(style))
        errors += style->errors;
    return errors;
}

int shim_strips_space(xsltStylesheetPtr style) {
    for (; style != NULL; style = xsltNextImport(style))
        if (style->stripSpaces != NULL || style->stripAll > 0)
            return 1;
    return 0;
}

/* The method, media type and encoding of xsl:output, each of which may be NULL. */
void shim_output(xsltStylesheetPtr style, const xmlChar *output[3]) {
    XSLT_GET_IMPORT_PTR(output[0], style, method)
    XSLT_GET_IMPORT_PTR(output[1], style, mediaType)
    XSLT_GET_IMPORT_PTR(output[2], style, encoding)
}

/* The XPath that decides whether an instruction does anything, or NULL. */
const xmlChar *shim_xpath_of(xsltStylePreCompPtr instruction) {
    switch (instruction->type) {
    case XSLT_FUNC_VALUEOF:
    case XSLT_FUNC_FOREACH:
        return instruction->select;
    case XSLT_FUNC_IF:
        return instruction->test;
    default:
        return NULL;
    }
}

void shim_take_over(xsltStylesheetPtr style, int (*is_wanted)(const xmlChar *), xsltTransformFunction run) {
    for (; style != NULL; style = xsltNextImport(style))
        for (xsltElemPreCompPtr instruction = style->preComps; instruction != NULL; instruction = instruction->next) {
            const xmlChar *xpath = shim_xpath_of((xsltStylePreCompPtr)instruction);
            if (xpath != NULL && is_wanted(xpath))
                instruction->func = run;
        }
}

void shim_run_as_usual(xsltTransformContextPtr transform, xmlNodePtr node, xmlNodePtr element,
                       xsltElemPreCompPtr instruction) {
    xsltStyleType type = instruction->type;
    xsltTransformFunction run = type == XSLT_FUNC_VALUEOF ? xsltValueOf : type == XSLT_FUNC_IF ? xsltIf : xsltForEach;
    run(transform, node, element, instruction);
}

/* False if the instruction is no xsl:value-of. */
int shim_write_value(xsltTransformContextPtr transform, xsltStylePreCompPtr instruction, const xmlChar *text) {
    if (instruction->type != XSLT_FUNC_VALUEOF)
        return 0;
    if (text != NULL && text[0] != 0)
        xsltCopyTextString(transform, transform->insert, text, instruction->noescape);
    return 1;
}
