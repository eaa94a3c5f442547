//! What one login asks of one LDAP server.

use std::collections::BTreeSet;

use mqi::consts::{
    MQCA_LDAP_BASE_DN_GROUPS, MQCA_LDAP_BASE_DN_USERS, MQCA_LDAP_FIND_GROUP_FIELD,
    MQCA_LDAP_GROUP_ATTR_FIELD, MQCA_LDAP_GROUP_OBJECT_CLASS, MQCA_LDAP_PASSWORD,
    MQCA_LDAP_SHORT_USER_FIELD, MQCA_LDAP_USER_ATTR_FIELD, MQCA_LDAP_USER_NAME,
    MQCA_LDAP_USER_OBJECT_CLASS, MQIA_LDAP_AUTHORMD, MQIA_LDAP_NESTGRP, MQLDAP_AUTHORMD_SEARCHGRP,
    MQLDAP_AUTHORMD_SEARCHUSR, MQLDAP_AUTHORMD_SRCHGRPSN, MQLDAP_NESTGRP_YES,
};
use objects::Object;

use super::{
    connection::{Connection, Entry, INVALID_NAME, NO_SUCH_OBJECT, SUCCESS, Scope, Search},
    has_groups, names,
};
use crate::{Account, Refused, is_account_name, network::Problem, quoted};

const GROUPS_MAX: usize = 1024;
const CLASS: &str = "objectClass";
/// The local group of administrators. Whoever can name a group in LDAP must not get its rights.
const PRIVILEGED_GROUP: &str = "mqm";

pub(super) enum Failure {
    /// Another server may do better.
    Server(Problem),
    Refused(Refused),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Server(problem)
    }
}

type Result<T> = std::result::Result<T, Failure>;

pub(super) struct Queries<'a> {
    pub(super) connection: &'a mut Connection,
    pub(super) policy: &'a Object,
}

impl<'a> Queries<'a> {
    /// Finds the user's entry, and binds with the DN that the server gave for it.
    pub(super) async fn log_in(&mut self, user: &str, password: &str) -> Result<Account> {
        self.bind_as_queue_manager().await?;
        let Some(entry) = self.find_caller(user).await? else {
            // So that an unknown user takes as many steps as a known one.
            let nobody = format!("cn=no such user,{}", self.text(MQCA_LDAP_BASE_DN_USERS));
            self.connection.bind(&nobody, "none").await?;
            let cause = format!("LDAP has no user {}.", quoted(user));
            return self.refuse(cause, "the name, or BASEDNU, CLASSUSR and USRFIELD");
        };
        let outcome = self.connection.bind(&entry.name, password).await?;
        if outcome.code != SUCCESS {
            return Err(Failure::Refused(Refused::new(
                format!("LDAP refuses the password of {}: {outcome}.", quoted(&entry.name)),
                "Correct the application's password, or renew or unlock the account.",
            )));
        }
        if has_groups(self.policy) {
            self.bind_as_queue_manager().await?;
        }
        self.account(entry).await
    }

    /// The account with a short name. One that LDAP lacks has no groups.
    pub(super) async fn look_up(&mut self, user: &str) -> Result<Account> {
        self.bind_as_queue_manager().await?;
        match self.find_user(self.short_field(), user).await? {
            Some(entry) => self.account(entry).await,
            None => Ok(Account { user: user.to_owned(), groups: Vec::new() }),
        }
    }

    async fn bind_as_queue_manager(&mut self) -> Result<()> {
        let name = self.text(MQCA_LDAP_USER_NAME);
        let password = if name.is_empty() { "" } else { self.policy.text(MQCA_LDAP_PASSWORD) };
        let outcome = self.connection.bind(name, password).await?;
        if outcome.code == SUCCESS {
            return Ok(());
        }
        let cause = format!("LDAP refuses the queue manager's own login: {outcome}.");
        self.refuse(cause, "LDAPUSER and LDAPPWD")
    }

    /// A caller's name is a value of USRFIELD, a DN, or a DN without BASEDNU at its end.
    async fn find_caller(&mut self, user: &str) -> Result<Option<Entry>> {
        let field = self.text_or(MQCA_LDAP_USER_ATTR_FIELD, self.short_field());
        if !user.contains('=') {
            return self.find_user(field, user).await;
        }
        for field in [field, self.short_field()] {
            if let Some(value) = names::value_of(user, field) {
                return self.find_user(field, value).await;
            }
        }
        let base = self.text(MQCA_LDAP_BASE_DN_USERS);
        let name =
            if names::is_within(user, base) { user.into() } else { format!("{user},{base}") };
        let entry = self.read(&name, self.user_class(), &self.user_attributes()).await?;
        Ok(entry.filter(|entry| names::is_within(&entry.name, base)))
    }

    async fn find_user(&mut self, field: &str, value: &str) -> Result<Option<Entry>> {
        let conditions = [(CLASS, self.user_class()), (field, value)];
        let attributes = self.user_attributes();
        let mut entries = self.search(MQCA_LDAP_BASE_DN_USERS, &conditions, &attributes).await?;
        if entries.len() > 1 {
            let cause = format!("LDAP has several users whose {field} is {}.", quoted(value));
            return self.refuse(cause, "the entries, or BASEDNU and USRFIELD");
        }
        Ok(entries.pop())
    }

    async fn account(&mut self, entry: Entry) -> Result<Account> {
        let field = self.short_field();
        let Some(user) = entry.values(field).first().filter(|name| is_account_name(name)).cloned()
        else {
            let cause = format!("{} has no {field} that can be a name.", quoted(&entry.name));
            return self.refuse(cause, "the entry, or SHORTUSR");
        };
        let has_groups = has_groups(self.policy);
        let groups = if has_groups { self.all_groups(entry, &user).await? } else { Vec::new() };
        Ok(Account { user, groups })
    }

    /// Each group's DN and its short names.
    async fn all_groups(&mut self, entry: Entry, user: &str) -> Result<Vec<String>> {
        // A list of short names holds users only.
        let is_nested = self.policy.int(MQIA_LDAP_NESTGRP) == MQLDAP_NESTGRP_YES
            && self.method() != MQLDAP_AUTHORMD_SRCHGRPSN;
        let (mut seen, mut short_names) = (BTreeSet::new(), BTreeSet::new());
        let mut members = vec![entry];
        while let Some(member) = members.pop() {
            for group in self.direct_groups(&member, user).await? {
                let names = group.values(self.text(MQCA_LDAP_GROUP_ATTR_FIELD)).iter();
                // A name with `=` could pass for another group's DN.
                let is_safe = |name: &&String| {
                    !name.trim().eq_ignore_ascii_case(PRIVILEGED_GROUP) && !name.contains('=')
                };
                short_names.extend(names.filter(is_safe).cloned());
                if seen.insert(group.name.clone()) && is_nested {
                    members.push(group);
                }
            }
            if seen.len() > GROUPS_MAX {
                let cause = format!("User {} is in over {GROUPS_MAX} groups.", quoted(user));
                return self.refuse(cause, "BASEDNG or NESTGRP");
            }
        }
        Ok(short_names.into_iter().chain(seen).collect())
    }

    async fn direct_groups(&mut self, member: &Entry, user: &str) -> Result<Vec<Entry>> {
        let class = self.text_or(MQCA_LDAP_GROUP_OBJECT_CLASS, "groupOfNames");
        let attributes = [self.text(MQCA_LDAP_GROUP_ATTR_FIELD), self.groups_field()];
        let (usual_field, value) = match self.method() {
            MQLDAP_AUTHORMD_SEARCHGRP => ("member", member.name.as_str()),
            MQLDAP_AUTHORMD_SRCHGRPSN => ("memberUid", user),
            _ => {
                let (base, mut groups) = (self.text(MQCA_LDAP_BASE_DN_GROUPS), Vec::new());
                for name in member.values(self.groups_field()) {
                    if names::is_within(name, base) {
                        groups.extend(self.read(name, class, &attributes).await?);
                    }
                }
                return Ok(groups);
            }
        };
        let field = self.text_or(MQCA_LDAP_FIND_GROUP_FIELD, usual_field);
        self.search(MQCA_LDAP_BASE_DN_GROUPS, &[(CLASS, class), (field, value)], &attributes).await
    }

    /// The entries below the DN in the policy's attribute `base_id`.
    async fn search(
        &mut self,
        base_id: i32,
        conditions: &[(&str, &str)],
        attributes: &[&str],
    ) -> Result<Vec<Entry>> {
        let base = self.text(base_id);
        let search = Search { base, scope: Scope::Subtree, conditions, attributes };
        let (entries, outcome) = self.connection.search(search).await?;
        if outcome.code == SUCCESS {
            return Ok(entries);
        }
        let keyword = if base_id == MQCA_LDAP_BASE_DN_USERS { "BASEDNU" } else { "BASEDNG" };
        let cause = format!("The LDAP search below {} failed: {outcome}.", quoted(base));
        self.refuse(cause, &format!("{keyword}, or the rights of LDAPUSER"))
    }

    /// The entry with a DN, if there is one of this class.
    async fn read(
        &mut self,
        name: &str,
        class: &str,
        attributes: &[&str],
    ) -> Result<Option<Entry>> {
        let conditions = &[(CLASS, class)];
        let search = Search { base: name, scope: Scope::Entry, conditions, attributes };
        let (mut entries, outcome) = self.connection.search(search).await?;
        match outcome.code {
            SUCCESS => Ok(entries.pop()),
            NO_SUCH_OBJECT | INVALID_NAME => Ok(None),
            _ => {
                let cause = format!("LDAP entry {} cannot be read: {outcome}.", quoted(name));
                self.refuse(cause, "the rights of LDAPUSER")
            }
        }
    }

    fn refuse<T>(&self, cause: String, suspects: &str) -> Result<T> {
        let remedy = format!("Check {suspects} in AUTHINFO {}.", self.policy.name);
        Err(Failure::Refused(Refused::new(cause, remedy)))
    }

    fn method(&self) -> i32 {
        self.policy.int(MQIA_LDAP_AUTHORMD)
    }

    fn user_class(&self) -> &'a str {
        self.text_or(MQCA_LDAP_USER_OBJECT_CLASS, "inetOrgPerson")
    }

    fn short_field(&self) -> &'a str {
        self.text_or(MQCA_LDAP_SHORT_USER_FIELD, "uid")
    }

    /// The attribute in which an entry lists its own groups, if that is how they are found.
    fn groups_field(&self) -> &'a str {
        match self.method() {
            MQLDAP_AUTHORMD_SEARCHUSR => self.text_or(MQCA_LDAP_FIND_GROUP_FIELD, "memberOf"),
            _ => "",
        }
    }

    fn user_attributes(&self) -> [&'a str; 2] {
        [self.short_field(), self.groups_field()]
    }

    fn text(&self, id: i32) -> &'a str {
        self.policy.text(id).trim()
    }

    fn text_or(&self, id: i32, usual: &'a str) -> &'a str {
        Some(self.text(id)).filter(|text| !text.is_empty()).unwrap_or(usual)
    }
}
