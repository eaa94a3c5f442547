package quaymaster.interop.logins;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PSSParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import javax.crypto.Mac;

/** Makes tokens and JSON Web Keys with the JDK's cryptography, which shares no code with the server's. */
final class Tokens {
    static final String ISSUER = "https://issuer.example";

    private Tokens() {
    }

    /** A token for {@code ann} that is good for an hour. */
    static String sign(String algorithm, String keyId, Key key) throws GeneralSecurityException {
        return sign(algorithm, keyId, key, claims("ann", Duration.ofHours(1)));
    }

    static String sign(String algorithm, String keyId, Key key, String claims) throws GeneralSecurityException {
        String header = "{\"typ\":\"JWT\",\"alg\":\"%s\",\"kid\":\"%s\"}".formatted(algorithm, keyId);
        String signed = encode(header.getBytes(UTF_8)) + "." + encode(claims.getBytes(UTF_8));
        return signed + "." + encode(signature(algorithm, key, signed.getBytes(UTF_8)));
    }

    static String claims(String user, Duration life) {
        return "{\"iss\":\"%s\",\"aud\":\"QM1\",\"name\":\"%s\",\"exp\":%d}"
                .formatted(ISSUER, user, Instant.now().plus(life).getEpochSecond());
    }

    static KeyPair ellipticPair(String curve) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec(curve));
        return generator.generateKeyPair();
    }

    /** An RSA key, or one on the curve P-256. */
    static String webKey(String id, PublicKey key) {
        if (key instanceof RSAPublicKey rsa) {
            return "{\"kid\":\"%s\",\"kty\":\"RSA\",\"alg\":\"RS256\",\"n\":\"%s\",\"e\":\"%s\"}".formatted(
                    id, encode(rsa.getModulus().toByteArray()), encode(rsa.getPublicExponent().toByteArray()));
        }
        ECPublicKey elliptic = (ECPublicKey) key;
        return "{\"kid\":\"%s\",\"kty\":\"EC\",\"crv\":\"P-256\",\"x\":\"%s\",\"y\":\"%s\"}".formatted(id,
                encode(elliptic.getW().getAffineX().toByteArray()), encode(elliptic.getW().getAffineY().toByteArray()));
    }

    private static byte[] signature(String algorithm, Key key, byte[] signed) throws GeneralSecurityException {
        if (algorithm.equals("none")) {
            return new byte[0];
        }
        int bits = Integer.parseInt(algorithm.substring(2));
        if (algorithm.startsWith("HS")) {
            Mac mac = Mac.getInstance("HmacSHA" + bits);
            mac.init(key);
            return mac.doFinal(signed);
        }
        Signature signer;
        if (algorithm.startsWith("PS")) {
            String digest = "SHA-" + bits;
            signer = Signature.getInstance("RSASSA-PSS");
            signer.setParameter(new PSSParameterSpec(digest, "MGF1", new MGF1ParameterSpec(digest), bits / 8, 1));
        } else {
            String scheme = algorithm.startsWith("RS") ? "RSA" : "ECDSAinP1363Format";
            signer = Signature.getInstance("SHA%dwith%s".formatted(bits, scheme));
        }
        signer.initSign((PrivateKey) key);
        signer.update(signed);
        return signer.sign();
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
