package quaymaster.interop.logins;

import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static quaymaster.interop.fixture.Reasons.assertFails;

import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * The operating system's users, through the real libpam and a service file in the queue manager's folder. A script
 * stands in for the shadow file, and gives every user the same password.
 */
final class PamTest {
    private static final String PASSWORD = "known-only-to-pam";
    /** Debian has this user, in a group of the same name. */
    private static final String USER = "daemon";

    @AutoClose
    private final Site site = new Site();

    PamTest() throws Exception {
        site.allow("GROUP('daemon')");
    }

    @Test
    void onlyTheRightPasswordLogsInAndNoneIsShown() throws Exception {
        writeService("quaymaster", "pam_permit.so");
        assertEquals(USER, site.logIn(USER, PASSWORD));

        site.assertRefused(USER, "a-near-miss", "PAM service quaymaster says");
        site.assertRefused("*)(uid=*", "a-near-miss", "'*)(uid=*' is not in the password file");
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn(USER, ""));
        site.assertNeverShown(PASSWORD, "a-near-miss");
    }

    @Test
    void rightsComeFromTheSystemsGroups() throws Exception {
        writeService("ibmmq", "pam_permit.so");
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("bin", PASSWORD));

        site.allow("GROUP('bin')");
        assertEquals("bin", site.logIn("bin", PASSWORD));
    }

    @Test
    void expiredAccountIsRefused() throws Exception {
        writeService("quaymaster", "pam_debug.so acct=acct_expired");

        site.assertRefused(USER, PASSWORD, "but not the account");
    }

    private void writeService(String name, String accountModule) throws Exception {
        Path script = site.write("check.sh", "exec /bin/grep -qzx " + PASSWORD + "\n");
        site.write("pam.d/" + name, """
                auth required pam_exec.so quiet quiet_log expose_authtok /bin/sh %s
                account required %s
                """.formatted(script, accountModule));
    }
}
