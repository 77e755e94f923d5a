/* Half the time of a small transform goes into filling two tables of built-in names for its context, the same
 * each time. This hands them on from one context to the next. All else in a context is made afresh.
 *
 * It does what xsltNewTransformContext does, so it is used only with the release that it was checked against. */

#include <stdlib.h>
#include <string.h>

#include <libxml/xpathInternals.h>
#include <libxslt/documents.h>
#include <libxslt/extensions.h>
#include <libxslt/transform.h>
#include <libxslt/xslt.h>
#include <libxslt/xsltconfig.h>

#define CHECKED_RELEASE 10135

typedef struct {
    /* Copies of a context and of its XPath context, as they were when new. */
    xsltTransformContext fresh;
    xmlXPathContext fresh_xpath;
    /* What is handed on; NULL while it is in use. */
    xmlXPathContextPtr xpath;
    xmlHashTablePtr elements;
} spare_parts;

static void *zeroed(size_t size) {
    void *memory = xmlMalloc(size);
    if (memory == NULL)
        abort();
    return memset(memory, 0, size);
}

spare_parts *recycle_new_spares(void) {
    return zeroed(sizeof(spare_parts));
}

void recycle_free_spares(spare_parts *spares) {
    xmlXPathFreeContext(spares->xpath);
    xmlHashFree(spares->elements, NULL);
    xmlFree(spares);
}

static void take_spares(xsltTransformContextPtr context, spare_parts *spares, xmlDocPtr input) {
    xmlXPathContextPtr xpath = spares->xpath;
    *xpath = spares->fresh_xpath;
    xpath->doc = input;
    xpath->nsHash = context->style->nsHash;
    xpath->extra = context;
    xpath->varLookupData = context;
    context->xpathCtxt = xpath;
    context->extElements = spares->elements;
    spares->xpath = NULL;
    spares->elements = NULL;
}

static xsltTransformContextPtr assemble(spare_parts *spares, xsltStylesheetPtr style, xmlDocPtr input) {
    xsltTransformContextPtr context = zeroed(sizeof *context);
    *context = spares->fresh;
    context->style = style;
    context->dict = xmlDictCreateSub(style->dict);
    context->internalized = style->internalized && context->dict != NULL;
    context->cache = zeroed(sizeof *context->cache);
    context->templTab = zeroed((context->templMax + 1) * sizeof *context->templTab);
    context->varsTab = zeroed((context->varsMax + 1) * sizeof *context->varsTab);
    context->extrasNr = context->extrasMax = style->extrasNr;
    context->extras = style->extrasNr > 0 ? zeroed(style->extrasNr * sizeof *context->extras) : NULL;
    context->extInfos = context->extFunctions = NULL;
    context->docList = NULL;
    take_spares(context, spares, input);
    xsltInitCtxtExts(context);
    xmlXPathOrderDocElems(input);
    context->document = xsltNewDocument(context, input);
    if (context->document == NULL)
        abort();
    context->document->main = 1;
    return context;
}

xsltTransformContextPtr recycle_begin(spare_parts *spares, xsltStylesheetPtr style, xmlDocPtr input) {
    if (spares->xpath != NULL)
        return assemble(spares, style, input);
    xsltTransformContextPtr context = xsltNewTransformContext(style, input);
    if (context != NULL) {
        spares->fresh = *context;
        spares->fresh_xpath = *context->xpathCtxt;
    }
    return context;
}

/* A failure may leave anything behind, and an extension module adds names of its own. */
static int is_reusable(xsltTransformContextPtr context) {
    return LIBXSLT_VERSION == CHECKED_RELEASE && xsltLibxsltVersion == CHECKED_RELEASE
        && context->state == XSLT_STATE_OK && context->xpathCtxt->lastError.code == XML_ERR_OK
        && context->extInfos == NULL && context->extFunctions == NULL;
}

void recycle_end(spare_parts *spares, xsltTransformContextPtr context) {
    if (is_reusable(context)) {
        spares->xpath = context->xpathCtxt;
        spares->xpath->nsHash = NULL;
        spares->elements = context->extElements;
        context->xpathCtxt = NULL;
        context->extElements = NULL;
    }
    xsltFreeTransformContext(context);
}
