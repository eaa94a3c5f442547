package quaymaster.interop.logins;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyStore;
import java.security.PublicKey;
import java.util.Base64;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** An RSA key with a self-signed certificate for the address 127.0.0.1. */
record Identity(KeyStore store) {
    static final Identity SERVER = make("server");
    static final Identity OTHER = make("other");

    private static final String ALIAS = "key";
    private static final String PASSWORD = "for-tests";

    private static Identity make(String name) {
        try {
            Path folder = Files.createTempDirectory("identity");
            Path file = folder.resolve("store.p12");
            Process keytool = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                    "-genkeypair", "-keyalg", "RSA", "-keysize", "2048", "-alias", ALIAS, "-dname", "CN=" + name,
                    "-ext", "san=ip:127.0.0.1", "-ext", "bc=ca:true", "-keystore", file.toString(),
                    "-storepass", PASSWORD).redirectErrorStream(true).start();
            String output = new String(keytool.getInputStream().readAllBytes());
            assertEquals(0, keytool.waitFor(), output);
            KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
            Files.delete(file);
            Files.delete(folder);
            return new Identity(store);
        } catch (IOException | InterruptedException | GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    Key privateKey() throws GeneralSecurityException {
        return store.getKey(ALIAS, PASSWORD.toCharArray());
    }

    PublicKey publicKey() throws GeneralSecurityException {
        return store.getCertificate(ALIAS).getPublicKey();
    }

    String certificatePem() throws GeneralSecurityException {
        return pem("CERTIFICATE", store.getCertificate(ALIAS).getEncoded());
    }

    String privateKeyPem() throws GeneralSecurityException {
        return pem("PRIVATE KEY", privateKey().getEncoded());
    }

    SSLContext serverContext() throws GeneralSecurityException {
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, PASSWORD.toCharArray());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }

    static String pem(String kind, byte[] contents) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(contents);
        return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted(kind, body);
    }
}
