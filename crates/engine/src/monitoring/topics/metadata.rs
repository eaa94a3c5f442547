//! The publications that describe the others. They act as retained ones, but are made for each
//! subscriber who asks, and never stored.

use mqi::{Descriptor, Id, consts::*};

use super::{
    classes::{CLASSES, Class, Type},
    is_reserved,
};
use crate::{
    Engine, Message, Time,
    monitoring::{fields::Fields, sending::message},
};

impl Engine {
    /// The metadata whose topics a subscription matches.
    pub(crate) fn metadata_for(&mut self, now: Time, id: &Id) -> Vec<(String, Message)> {
        let subscriber = self.subscription(id);
        if !is_reserved(&subscriber.pattern.root()) {
            return Vec::new();
        }
        let (root, mut found) = (self.monitor_root(), Vec::new());
        let mut offer = |levels: &str, describe: &dyn Fn() -> Fields| {
            let topic = format!("{root}/METADATA/{levels}");
            if subscriber.pattern.matches(&topic)
                && subscriber.reaches(self.topics.settings(&topic).blocked_levels)
            {
                found.push((topic, self.own_name().and(describe())));
            }
        };
        offer("CLASSES", &|| classes(&root));
        for (class_number, class) in (0..).zip(&CLASSES) {
            let heading = || Fields::default().int(MQIAMO_MONITOR_CLASS, class_number);
            offer(&format!("{}/TYPES", class.name), &|| heading().and(types(&root, class)));
            for (number, of_type) in (0..).zip(class.types) {
                offer(&format!("{}/{}", class.name, of_type.name), &|| {
                    heading().int(MQIAMO_MONITOR_TYPE, number).and(elements(&root, class, of_type))
                });
            }
        }
        let publication = |(topic, fields)| {
            let data = message(MQCFT_STATISTICS, MQCMD_NONE, fields).encode().into();
            (topic, Message::new(now, self.publication_descriptor(now), data))
        };
        found.into_iter().map(publication).collect()
    }

    /// Monitoring is never written to the log, whatever the topic's default.
    pub(super) fn publication_descriptor(&mut self, now: Time) -> Descriptor {
        let descriptor = self.own_descriptor(now, MQFMT_PCF);
        Descriptor { persistence: MQPER_NOT_PERSISTENT, priority: 0, ..descriptor }
    }
}

fn classes(root: &str) -> Fields {
    (0..).zip(&CLASSES).fold(Fields::default(), |fields, (number, class)| {
        let flags = match class.is_for_queues {
            true => MQIAMO_MONITOR_FLAGS_OBJNAME,
            false => MQIAMO_MONITOR_FLAGS_NONE,
        };
        let members = (Fields::default().int(MQIAMO_MONITOR_CLASS, number))
            .int(MQIAMO_MONITOR_FLAGS, flags)
            .text(MQCAMO_MONITOR_CLASS, class.name)
            .text(MQCAMO_MONITOR_DESC, class.description)
            .text(MQCA_TOPIC_STRING, &format!("{root}/METADATA/{}/TYPES", class.name));
        fields.group(MQGACF_MONITOR_CLASS, members)
    })
}

fn types(root: &str, class: &Class) -> Fields {
    (0..).zip(class.types).fold(Fields::default(), |fields, (number, of_type)| {
        let members = (Fields::default().int(MQIAMO_MONITOR_TYPE, number))
            .text(MQCAMO_MONITOR_TYPE, of_type.name)
            .text(MQCAMO_MONITOR_DESC, of_type.description)
            .text(MQCA_TOPIC_STRING, &format!("{root}/METADATA/{}/{}", class.name, of_type.name));
        fields.group(MQGACF_MONITOR_TYPE, members)
    })
}

/// A reader puts a queue's name in place of the `%s`.
fn elements(root: &str, class: &Class, of_type: &Type) -> Fields {
    let topic = Fields::default().text(MQCA_TOPIC_STRING, &class.topic(root, "%s", of_type));
    (0..).zip(of_type.elements).fold(topic, |fields, (number, &(description, unit, _))| {
        let members = (Fields::default().int(MQIAMO_MONITOR_ELEMENT, number))
            .int(MQIAMO_MONITOR_DATATYPE, unit)
            .text(MQCAMO_MONITOR_DESC, description);
        fields.group(MQGACF_MONITOR_ELEMENT, members)
    })
}
