package quaymaster.joram;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import junit.framework.TestCase;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.Timeout.ThreadMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.objectweb.jtests.jms.admin.Admin;

/** Every test of the JORAM suite. They run one at a time, because they share queues and client ids. */
final class JoramTest {
    private static final String PACKAGE = "org.objectweb.jtests.jms.conform.";
    private static final int TESTS = 196;

    /** Tests that IBM's client fails whatever the server does, with words from the failure that each must show. */
    private static final Map<String, String> CLIENT_FAULTS = Map.of(
            "message.headers.MessageHeaderTest#testJMSReplyTo_2",
            "should be a TemporaryQueue",
            "session.UnifiedSessionTest#testCreateDurableConnectionConsumerOnQueueConnection",
            "JMSCC1084");

    // A thread that is stuck in IBM's client ignores interrupts, so it has to be left behind.
    @Timeout(value = 60, threadMode = ThreadMode.SEPARATE_THREAD)
    @ParameterizedTest
    @MethodSource("tests")
    void conforms(String name) throws Exception {
        String[] parts = name.split("#");
        TestCase test = (TestCase) Class.forName(PACKAGE + parts[0]).getConstructor(String.class).newInstance(parts[1]);

        String fault = CLIENT_FAULTS.get(name);
        if (fault != null) {
            String failure = assertThrows(AssertionError.class, test::runBare, name).toString();
            assertTrue(failure.contains(fault), name + " failed in a new way: " + failure);
            System.out.println("Fails as expected, in IBM's client: " + name);
            return;
        }
        try {
            test.runBare();
        } catch (Throwable failure) {
            // Maven's summary would show only the test's number.
            fail(name + ": " + failure, failure);
        }
    }

    static List<String> tests() throws Exception {
        List<String> tests = new ArrayList<>();
        Path suite = Path.of(Admin.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        try (JarFile jar = new JarFile(suite.toFile())) {
            for (JarEntry entry : jar.stream().filter(file -> file.getName().endsWith("Test.class")).toList()) {
                String className = entry.getName().replace(".class", "").replace('/', '.');
                for (Method method : Class.forName(className).getMethods()) {
                    if (method.getName().startsWith("test")) {
                        tests.add(className.substring(PACKAGE.length()) + "#" + method.getName());
                    }
                }
            }
        }
        assertEquals(TESTS, tests.size(), "tests found in " + suite);
        return tests.stream().sorted().toList();
    }
}
