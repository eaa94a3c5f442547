package quaymaster.interop.logins;

import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static quaymaster.interop.fixture.Reasons.assertFails;

import java.nio.file.Files;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Users of the built-in password file. */
final class PasswordFileTest {
    private static final String PASSWORD = "Sésame, ouvre-toi: 40 thieves";

    @AutoClose
    private final Site site = new Site();

    PasswordFileTest() throws Exception {
        site.addUser("ann", PASSWORD, "apps");
        site.allow("GROUP('apps')");
    }

    @Test
    void onlyTheRightPasswordLogsInAndNoneIsShown() throws Exception {
        assertEquals("ann", site.logIn("ann", PASSWORD));

        site.assertRefused("ann", "a-near-miss", "The password of user 'ann' is wrong");
        site.assertRefused("*)(uid=*", PASSWORD, "'*)(uid=*' is not in the password file");
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("ann", ""));
        site.assertNeverShown("ouvre-toi", "a-near-miss");
        assertFalse(Files.readString(site.server().folder().resolve("passwords")).contains("ouvre-toi"));
    }

    @Test
    void changesCountWithNoRestart() throws Exception {
        assertEquals("ann", site.logIn("ann", PASSWORD));

        site.addUser("ann", "the second", "apps");
        site.assertRefused("ann", PASSWORD, "is wrong");
        assertEquals("ann", site.logIn("ann", "the second"));

        site.addUser("ann", "the second", "visitors");
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("ann", "the second"));

        site.server().command("user", "remove", "ann");
        site.assertRefused("ann", "the second", "is not in the password file");
    }
}
