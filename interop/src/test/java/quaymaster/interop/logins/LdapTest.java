package quaymaster.interop.logins;

import static com.ibm.mq.constants.CMQC.MQRC_NOT_AUTHORIZED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static quaymaster.interop.fixture.Reasons.assertFails;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import quaymaster.interop.fixture.Background;
import quaymaster.interop.fixture.Endpoint;

/** Users and groups from a real LDAP server. */
final class LdapTest {
    private static final String PASSWORD = "known-only-to-ldap";
    private static final String SEARCH = "LDAPUSER('cn=mq,dc=example') LDAPPWD('search-secret')";
    private static final String GROUPS = "BASEDNG('ou=groups,dc=example') GRPFIELD('cn') ";
    private static final String BY_MEMBER = "AUTHORMD(SEARCHGRP) CLASSGRP('groupOfNames') FINDGRP('member')";

    private static Slapd slapd;

    @AutoClose
    private final Site site = new Site();

    LdapTest() throws Exception {
    }

    @BeforeAll
    static void startSlapd(@TempDir Path folder) throws Exception {
        slapd = new Slapd(folder, false);
    }

    @AfterAll
    static void endSlapd() {
        slapd.close();
    }

    @Test
    void onlyTheRightPasswordLogsInAndNoneIsShown() throws Exception {
        useLdap(slapd.address(), "");
        site.allow("PRINCIPAL('ann')", "PRINCIPAL('old')");
        assertEquals("ann", site.logIn("ann", PASSWORD));

        site.assertRefused("ann", "a-near-miss", "LDAP refuses the password of 'cn=Ann Lee,");
        site.assertRefused("old", PASSWORD, "LDAP refuses the password of 'cn=Old,");
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("ann", ""));
        site.assertNeverShown(PASSWORD, "a-near-miss", "search-secret");
    }

    @Test
    void everyFormOfNameGivesTheShortOne() throws Exception {
        useLdap(slapd.address(), "USRFIELD('mail')");
        site.allow("PRINCIPAL('ann')");

        for (String name : List.of("ANN@example.org", "uid=ann", "cn=Ann Lee", "CN=ann lee, ou=People,dc=example")) {
            assertEquals("ann", site.logIn(name, PASSWORD), name);
        }
    }

    @Test
    void filterCharactersMatchOnlyThemselves() throws Exception {
        useLdap(slapd.address(), "USRFIELD('cn')");
        site.allow("PRINCIPAL('ann')", "PRINCIPAL('star')", "PRINCIPAL('outsider')");
        assertEquals("star", site.logIn("Star, (*)", PASSWORD));

        for (String name : List.of("*", "Ann*", "cn=Ann*", "Ann Lee)(cn=*", "cn=Outsider,dc=example", "Outsider")) {
            site.assertRefused(name, PASSWORD, "LDAP has no user '" + name + "'");
        }
    }

    @Test
    void nameThatSeveralHaveIsRefused() throws Exception {
        useLdap(slapd.address(), "USRFIELD('sn')");

        site.assertRefused("Lee", PASSWORD, "several users whose sn is 'Lee'");
    }

    @ParameterizedTest
    @ValueSource(strings = {BY_MEMBER, "AUTHORMD(SEARCHUSR) FINDGRP('seeAlso')"})
    void rightsComeFromGroupsAndNestedGroups(String method) throws Exception {
        useLdap(slapd.address(), GROUPS + method);
        site.allow("GROUP('apps')");
        assertEquals("ann", site.logIn("ann", PASSWORD));
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("bob", PASSWORD));

        useLdap(slapd.address(), GROUPS + method + " NESTGRP(YES)");
        assertEquals("bob", site.logIn("bob", PASSWORD));
    }

    @Test
    void groupMayListShortNamesAndBeNamedByItsDn() throws Exception {
        useLdap(slapd.address(), GROUPS + "AUTHORMD(SRCHGRPSN) CLASSGRP('posixGroup') FINDGRP('memberUid')");
        site.allow("GROUP('gidNumber=1,ou=groups,dc=example')");

        assertEquals("ann", site.logIn("ann", PASSWORD));
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("bob", PASSWORD));
    }

    @Test
    void groupCalledMqmMakesNoAdministrator() throws Exception {
        useLdap(slapd.address(), GROUPS + BY_MEMBER);
        site.server().mqsc("SET CHLAUTH(LOGINS) TYPE(BLOCKUSER) USERLIST('nobody')");
        assertFails(MQRC_NOT_AUTHORIZED, () -> site.logIn("star", PASSWORD));

        site.allow("GROUP('cn=mqm,ou=groups,dc=example')");
        assertEquals("star", site.logIn("star", PASSWORD));
    }

    @Test
    void userThatARuleChoosesHasItsGroups() throws Exception {
        useLdap(slapd.address(), GROUPS + BY_MEMBER);
        site.allow("GROUP('apps')");
        site.server().mqsc("SET CHLAUTH(LOGINS) TYPE(USERMAP) CLNTUSER('bob') USERSRC(MAP) MCAUSER('ann')");

        assertEquals("ann", site.logIn("bob", PASSWORD));
    }

    @Test
    void mistakeInTheQueueManagersOwnLoginIsNamed() throws Exception {
        site.usePolicy("IDPWLDAP", "CONNAME('%s') SHORTUSR('uid') LDAPUSER('cn=mq,dc=example') LDAPPWD('mistyped')"
                .formatted(slapd.address()));

        site.assertRefused("ann", PASSWORD, "Check LDAPUSER and LDAPPWD");
    }

    @Test
    void tlsNeedsATrustedCertificateForThatHost() throws Exception {
        site.write("ldap.pem", Identity.OTHER.certificatePem());
        site.configure("SSL:", "LDAPKeyStore=ldap.pem");
        useLdap(address(slapd.tlsPort()), "SECCOMM(ANON)");
        site.allow("PRINCIPAL('ann')");
        site.assertRefused("ann", PASSWORD, "its certificate is not trusted");

        site.write("ldap.pem", Identity.SERVER.certificatePem());
        assertEquals("ann", site.logIn("ann", PASSWORD));

        useLdap("localhost(%d)".formatted(slapd.tlsPort()), "SECCOMM(ANON)");
        site.assertRefused("ann", PASSWORD, "hostname mismatch");
    }

    @Test
    void onlySeccommYesOffersACertificate(@TempDir Path folder) throws Exception {
        try (Slapd demanding = new Slapd(folder, true)) {
            String own = Identity.OTHER.certificatePem() + Identity.OTHER.privateKeyPem();
            site.write("ldap.pem", Identity.SERVER.certificatePem() + own);
            site.configure("SSL:", "LDAPKeyStore=ldap.pem");
            useLdap(address(demanding.tlsPort()), "SECCOMM(YES)");
            site.allow("PRINCIPAL('ann')");
            assertEquals("ann", site.logIn("ann", PASSWORD));

            useLdap(address(demanding.tlsPort()), "SECCOMM(ANON)");
            site.assertRefused("ann", PASSWORD, "No LDAP server could be used");
        }
    }

    @Test
    void silentServerDelaysOnlyItsOwnLoginAndThenRefusesIt() throws Exception {
        try (ServerSocket silent = listen()) {
            useLdap(address(silent.getLocalPort()), "");
            Background<Void> stuck = Background.start(() -> {
                site.assertRefused("ann", PASSWORD, "no answer in 5 seconds");
                return null;
            });
            try (Socket held = silent.accept()) {
                assertEquals(0x30, held.getInputStream().read());
                useLdap(slapd.address(), "");
                site.allow("PRINCIPAL('bob')");
                assertEquals("bob", site.logIn("bob", PASSWORD));
                assertFalse(stuck.isDone());
                stuck.result();
            }
        }
    }

    @Test
    void nextServerIsTriedAndThenPreferred() throws Exception {
        try (ServerSocket first = listen()) {
            useLdap(address(first.getLocalPort()) + "," + slapd.address(), "");
            site.allow("PRINCIPAL('ann')");
            Background<String> login = Background.start(() -> site.logIn("ann", PASSWORD));
            first.accept().close();

            // JMS logs in once for the connection, and again for the session.
            assertEquals("ann", login.result());
            first.setSoTimeout(1);
            assertThrows(SocketTimeoutException.class, first::accept);
        }
    }

    private void useLdap(String servers, String attributes) throws Exception {
        site.usePolicy("IDPWLDAP", "CONNAME('%s') %s BASEDNU('ou=people,dc=example') SHORTUSR('uid') %s"
                .formatted(servers, SEARCH, attributes));
    }

    private static ServerSocket listen() throws Exception {
        return new ServerSocket(0, 8, InetAddress.getByName(Endpoint.HOST));
    }

    private static String address(int port) {
        return "%s(%d)".formatted(Endpoint.HOST, port);
    }
}
