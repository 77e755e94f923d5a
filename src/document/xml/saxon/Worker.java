import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.net.URI;
import java.util.*;
import java.util.concurrent.*;
import javax.xml.parsers.*;
import javax.xml.transform.*;
import javax.xml.transform.sax.SAXSource;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.Configuration;
import net.sf.saxon.expr.XPathContext;
import net.sf.saxon.functions.SystemFunction;
import net.sf.saxon.lib.Feature;
import net.sf.saxon.om.Sequence;
import net.sf.saxon.s9api.*;
import net.sf.saxon.trans.XPathException;
import org.xml.sax.*;
import org.xml.sax.helpers.XMLFilterImpl;

/** Runs stylesheets and queries for the gateway, one at a time. process.rs describes the messages. */
public final class Worker {
    private static final int MAX_PROGRAMS = 500;
    private static final int MAX_MESSAGES = 64 * 1024;
    private static final long STACK_BYTES = 64L << 20;

    private final BlockingQueue<Deque<String>> inbox = new LinkedBlockingQueue<>();
    private final DataOutputStream out =
            new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.in)));
    private final Processor processor = new Processor(false);
    private final Problems problems = new Problems();
    private final Map<String, Object> programs = new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, Object> eldest) {
            return size() > MAX_PROGRAMS;
        }
    };

    public static void main(String[] arguments) {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Worker worker = new Worker();
        worker.confine();
        new Thread(null, worker::serve, "serve", STACK_BYTES).start();
        worker.listen();
    }

    /** Closes each way to the outside, or leads it through the gateway. */
    private void confine() {
        Configuration config = processor.getUnderlyingConfiguration();
        // This also covers xsl:result-document, the environment and Java's system properties.
        config.setConfigurationProperty(Feature.ALLOW_EXTERNAL_FUNCTIONS, false);
        config.setErrorListener(problems);
        // Saxon's own resolver of entities would open files.
        config.getParseOptions().setEntityResolver(Worker::refuseEntity);
        config.setURIResolver((href, base) -> document(resolve(href, base)));
        config.setUnparsedTextURIResolver((uri, encoding, unused) -> new StringReader(read(uri.toString())));
        config.setModuleURIResolver((module, base, locations) -> {
            StreamSource[] sources = new StreamSource[locations.length];
            for (int i = 0; i < sources.length; i++) {
                sources[i] = source(resolve(locations[i], base));
            }
            return sources;
        });
        config.setCollectionFinder((context, uri) -> {
            throw new XPathException("collections are not available");
        });
        config.getXPath31FunctionSet().getFunctionDetails("transform", 1).implementationClass = NoTransform.class;
    }

    /** Stands in for fn:transform, whose options can ask for a new configuration with none of the above. */
    public static final class NoTransform extends SystemFunction {
        @Override
        @SuppressWarnings("rawtypes") // Saxon declares the parameter so.
        public Sequence<?> call(XPathContext context, Sequence[] arguments) throws XPathException {
            throw new XPathException("transform() is not available");
        }
    }

    /** Reads on a thread of its own, so that the gateway's end is noticed even in an endless loop. */
    private void listen() {
        try (DataInputStream in = new DataInputStream(System.in)) {
            while (true) {
                Deque<String> message = new ArrayDeque<>();
                for (int left = in.readInt(); left > 0; left--) {
                    message.add(new String(in.readNBytes(in.readInt()), UTF_8));
                }
                inbox.add(message);
            }
        } catch (IOException closed) {
            Runtime.getRuntime().halt(0);
        }
    }

    private void serve() {
        List<?> answer = List.of("ready");
        while (true) {
            Deque<String> request = exchange(answer);
            problems.clear();
            try {
                answer = handle(request);
            } catch (SaxonApiException | XPathException | RuntimeException | StackOverflowError error) {
                answer = problems.describe(error);
            }
        }
    }

    /** Sends fields, which are strings or bytes, and waits for the gateway's next message. */
    private Deque<String> exchange(List<?> fields) {
        try {
            out.writeInt(fields.size());
            for (Object field : fields) {
                byte[] bytes = field instanceof byte[] ? (byte[]) field : field.toString().getBytes(UTF_8);
                out.writeInt(bytes.length);
                out.write(bytes);
            }
            out.flush();
            return inbox.take();
        } catch (IOException | InterruptedException error) {
            throw new IOError(error);
        }
    }

    private List<?> handle(Deque<String> request) throws SaxonApiException, XPathException {
        String language = request.pop();
        String id = request.pop();
        String url = request.pop();
        Map<String, String> namespaces = new HashMap<>();
        for (int left = Integer.parseInt(request.pop()); left > 0; left--) {
            namespaces.put(request.pop(), request.pop());
        }
        Object program = programs.get(id);
        if (program == null) {
            program = language.equals("Xslt") ? compileStylesheet(url) : compileQuery(url, namespaces);
            programs.put(id, program);
        }
        String xml = request.pop();
        if (xml.isEmpty()) {
            return List.of("done");
        }
        Map<QName, XdmValue> params = new HashMap<>();
        while (!request.isEmpty()) {
            // Untyped, so that a parameter declared as a number or a date is converted.
            params.put(new QName(request.pop()), new XdmAtomicValue(request.pop(), ItemType.UNTYPED_ATOMIC));
        }
        Source input = new StreamSource(new StringReader(xml));
        return program instanceof XsltExecutable
                ? transform((XsltExecutable) program, input, params)
                : query((XQueryExecutable) program, input, params);
    }

    private XsltExecutable compileStylesheet(String url) throws SaxonApiException, XPathException {
        XsltCompiler compiler = processor.newXsltCompiler();
        compiler.setErrorListener(problems);
        compiler.setURIResolver(processor.getUnderlyingConfiguration().getURIResolver());
        return compiler.compile(document(url));
    }

    private XQueryExecutable compileQuery(String url, Map<String, String> namespaces)
            throws SaxonApiException, XPathException {
        XQueryCompiler compiler = processor.newXQueryCompiler();
        compiler.setErrorListener(problems);
        compiler.setBaseURI(URI.create(url));
        namespaces.forEach(compiler::declareNamespace);
        return compiler.compile(read(url));
    }

    private List<?> transform(XsltExecutable stylesheet, Source input, Map<QName, XdmValue> params)
            throws SaxonApiException {
        XsltTransformer transformer = stylesheet.load();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        params.forEach(transformer::setParameter);
        transformer.setErrorListener(problems);
        transformer.setMessageListener((content, terminate, place) -> problems.said(content, terminate));
        transformer.setSource(input);
        transformer.setDestination(processor.newSerializer(bytes));
        transformer.transform();
        Properties output = transformer.getUnderlyingController().getExecutable()
                .getPrimarySerializationProperties().getProperties();
        return List.of("done", output.getProperty("method", ""), output.getProperty("media-type", ""),
                output.getProperty("encoding", ""), bytes.toByteArray(), problems.messages);
    }

    private List<?> query(XQueryExecutable query, Source input, Map<QName, XdmValue> variables)
            throws SaxonApiException {
        XQueryEvaluator evaluator = query.load();
        variables.forEach(evaluator::setExternalVariable);
        evaluator.setErrorListener(problems);
        evaluator.setSource(input);
        List<String> answer = new ArrayList<>(List.of("done"));
        for (XdmItem item : evaluator.evaluate()) {
            XdmNodeKind kind = item instanceof XdmNode ? ((XdmNode) item).getNodeKind() : null;
            if (kind == XdmNodeKind.ELEMENT || kind == XdmNodeKind.DOCUMENT) {
                Collections.addAll(answer, "element", serialize(item, "xml"));
            } else {
                boolean isStructure = item instanceof XdmFunctionItem;
                Collections.addAll(answer, "value", isStructure ? serialize(item, "json") : item.getStringValue());
            }
        }
        return answer;
    }

    private String serialize(XdmItem item, String method) throws SaxonApiException {
        StringWriter text = new StringWriter();
        Serializer serializer = processor.newSerializer(text);
        serializer.setOutputProperty(Serializer.Property.METHOD, method);
        serializer.setOutputProperty(Serializer.Property.OMIT_XML_DECLARATION, "yes");
        serializer.serializeXdmValue(item);
        return text.toString();
    }

    private static String resolve(String href, String base) {
        if (base == null || href.isEmpty()) {
            return href.isEmpty() ? base : href;
        }
        return URI.create(base).resolve(href.replace(" ", "%20")).toString();
    }

    /** XML, with a parser that fails at an external entity or DTD. */
    private Source document(String url) throws XPathException {
        try {
            XMLReader parser = SAXParserFactory.newDefaultInstance().newSAXParser().getXMLReader();
            XMLFilterImpl confined = new XMLFilterImpl(parser) {
                @Override
                public InputSource resolveEntity(String publicId, String systemId) throws SAXException {
                    return refuseEntity(publicId, systemId);
                }
            };
            return new SAXSource(confined, SAXSource.sourceToInputSource(source(url)));
        } catch (ParserConfigurationException | SAXException error) {
            throw new XPathException(error);
        }
    }

    private static InputSource refuseEntity(String publicId, String systemId) throws SAXException {
        throw new SAXException("external entities and DTDs are not available");
    }

    private StreamSource source(String url) throws XPathException {
        return new StreamSource(new StringReader(read(url)), url);
    }

    private String read(String url) throws XPathException {
        Deque<String> answer = exchange(List.of("read", url));
        if (answer.pop().equals("error")) {
            throw new XPathException(answer.pop(), "FODC0002");
        }
        return answer.pop();
    }

    /** What one call reported: its first error, and its messages. */
    private static final class Problems implements ErrorListener {
        final StringBuilder messages = new StringBuilder();
        private TransformerException first;
        private String lastWords;

        void clear() {
            messages.setLength(0);
            first = null;
            lastWords = null;
        }

        void said(XdmNode content, boolean terminate) {
            if (terminate) {
                lastWords = content.getStringValue();
            } else if (messages.length() < MAX_MESSAGES) {
                messages.append(content.getStringValue()).append('\n');
            }
        }

        List<?> describe(Throwable thrown) {
            Throwable error = first != null ? first : thrown;
            String cause = error instanceof StackOverflowError ? "the recursion is too deep" : error.getMessage();
            SourceLocator place = first != null ? first.getLocator() : null;
            return List.of("error", lastWords != null ? lastWords : Objects.toString(cause, error.toString()),
                    place != null ? Objects.toString(place.getSystemId(), "") : "",
                    place != null ? place.getLineNumber() : 0);
        }

        @Override
        public void warning(TransformerException warning) {
            if (messages.length() < MAX_MESSAGES) {
                messages.append(warning.getMessage()).append('\n');
            }
        }

        @Override
        public void error(TransformerException error) {
            if (first == null) {
                first = error;
            }
        }

        @Override
        public void fatalError(TransformerException error) {
            error(error);
        }
    }
}
