package quaymaster.interop.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;

/** A CA that the {@code openssl} command runs, so that nothing of Quaymaster's vouches for itself. */
final class Authority {
    /** All certificates share these, since a new RSA key takes longer than a test. */
    static final KeyPair RSA = generate("RSA", 2048);
    static final KeyPair ELLIPTIC = generate("EC", 256);

    private static final String CONFIGURATION = """
        [ca]
        default_ca = own
        [own]
        database = index
        new_certs_dir = .
        certificate = ca.crt
        private_key = ca.key
        rand_serial = yes
        default_md = sha256
        default_days = 90
        default_crl_days = 1
        unique_subject = no
        policy = names
        copy_extensions = copy
        [names]
        organizationName = supplied
        commonName = supplied
        """;

    private final Path folder;

    /** A key, and the file of its certificate. */
    record Issued(KeyPair key, Path certificate) {
    }

    Authority(Path folder, String name) throws Exception {
        this.folder = Files.createDirectories(folder);
        Files.writeString(folder.resolve("config"), CONFIGURATION);
        Files.writeString(folder.resolve("index"), "");
        Files.writeString(folder.resolve("ca.key"), pem(generate("EC", 256)));
        openssl("req -x509 -days 365 -key ca.key -out ca.crt -subj /CN=" + name);
    }

    Issued issue(String name, String... extensions) throws Exception {
        return issue(name, RSA, "", extensions);
    }

    Issued issueExpired(String name) throws Exception {
        return issue(name, RSA, "-startdate 20200101000000Z -enddate 20200102000000Z");
    }

    synchronized Issued issue(String name, KeyPair key, String options, String... extensions) throws Exception {
        Files.writeString(folder.resolve("key"), pem(key));
        StringBuilder request = new StringBuilder("req -new -key key -out request -subj /O=Example/CN=" + name);
        for (String extension : extensions) {
            request.append(" -addext ").append(extension);
        }
        openssl(request.toString());
        Path certificate = Files.createTempFile(folder, name, ".crt");
        openssl("ca -config config -batch -notext -in request -out " + certificate.getFileName() + " " + options);
        return new Issued(key, certificate);
    }

    void revoke(Issued issued) throws Exception {
        openssl("ca -config config -revoke " + issued.certificate().getFileName());
    }

    /** The current CRL, in PEM. */
    synchronized byte[] crl() throws IOException, InterruptedException {
        openssl("ca -config config -gencrl -out crl");
        return Files.readAllBytes(folder.resolve("crl"));
    }

    /** What {@code openssl ocsp} answers to a request. */
    synchronized byte[] answer(byte[] request) throws IOException, InterruptedException {
        Files.write(folder.resolve("question"), request);
        openssl("ocsp -index index -CA ca.crt -rsigner ca.crt -rkey ca.key -nmin 10 -noverify"
            + " -reqin question -respout answer");
        return Files.readAllBytes(folder.resolve("answer"));
    }

    /** A key store for a server: the key, its certificate and this CA's. */
    String store(Issued issued) throws IOException {
        String certificates = Files.readString(issued.certificate()) + Files.readString(folder.resolve("ca.crt"));
        return pem(issued.key()) + certificates;
    }

    /** Sockets that trust this CA, and show a certificate unless it is null. */
    SSLSocketFactory sockets(Issued own) throws IOException, GeneralSecurityException {
        char[] password = {};
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setCertificateEntry("ca", read(folder.resolve("ca.crt")));
        if (own != null) {
            store.setKeyEntry("own", own.key().getPrivate(), password, new Certificate[] {read(own.certificate())});
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, password);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context.getSocketFactory();
    }

    /** Runs the command in the CA's folder. Spaces part the words, but for those that are given singly. */
    synchronized void openssl(String words, String... more) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(("openssl " + words).split(" +")));
        command.addAll(List.of(more));
        Process process = new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, process.waitFor(), output);
    }

    private static Certificate read(Path file) throws IOException, GeneralSecurityException {
        try (InputStream input = Files.newInputStream(file)) {
            return CertificateFactory.getInstance("X.509").generateCertificate(input);
        }
    }

    private static String pem(KeyPair key) {
        String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(key.getPrivate().getEncoded());
        return "-----BEGIN PRIVATE KEY-----\n" + text + "\n-----END PRIVATE KEY-----\n";
    }

    private static KeyPair generate(String algorithm, int bits) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(bits);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
