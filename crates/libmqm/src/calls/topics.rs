//! MQSUB and MQSUBRQ.

use client::raw::Handle;
use mqi::{Reason, SubscriptionDescriptor, consts::*};

use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQSD, MQSRO},
    },
    connections,
    fault::Outcome,
};

pub(crate) fn subscribe(hconn: i32, sd: Ptr, hobj: Ptr<i32>, hsub: Ptr<i32>) -> Outcome {
    connections::with(hconn, |connection| {
        let hsub = hsub.required(Reason::HOBJ_ERROR)?;
        let mut sd = Structure::<MQSD>::read(sd)?;
        let mut descriptor = sd.subscription()?;
        let is_given = |&handle: &i32| handle != MQHO_NONE && handle != MQHO_UNUSABLE_HOBJ;
        // Programs that ask for a managed queue often leave its handle uninitialised.
        let is_managed = sd.Options & MQSO_MANAGED != 0;
        let destination = if is_managed { None } else { hobj.read().filter(is_given) };
        let subscribed = connection.client.subscribe(&mut descriptor, destination.map(Handle))?;
        if sd.Options & (MQSO_CREATE | MQSO_RESUME) == MQSO_RESUME {
            // Only a durable subscription is there to resume, and only a managed one brings a queue.
            let has_own_queue = destination.is_none() && is_given(&subscribed.queue.0);
            sd.Options |= MQSO_DURABLE | if has_own_queue { MQSO_MANAGED } else { 0 };
        }
        sd.answer(&descriptor);
        connection.objects.lock().extend(Some(subscribed.queue).filter(|it| is_given(&it.0)));
        hobj.write(subscribed.queue.0);
        hsub.write(subscribed.subscription.0);
        Ok(subscribed.status)
    })
}

pub(crate) fn request(hconn: i32, hsub: i32, action: i32, sro: Ptr) -> Outcome {
    connections::with(hconn, |connection| {
        let sro = Structure::<MQSRO>::optional(sro)?;
        let mut options = sro.as_ref().map(|sro| sro.load()).unwrap_or_default();
        let status = connection.client.request_publications(Handle(hsub), action, &mut options)?;
        if let Some(mut sro) = sro {
            sro.update(&options);
            sro.store();
        }
        Ok(status)
    })
}

impl Structure<MQSD> {
    fn subscription(&self) -> Result<SubscriptionDescriptor, Reason> {
        let origin = self.origin();
        Ok(SubscriptionDescriptor {
            object_string: self.ObjectString.load(origin, Reason::OBJECT_STRING_ERROR)?,
            sub_name: self.SubName.load(origin, Reason::SUB_NAME_ERROR)?,
            sub_user_data: self.SubUserData.load(origin, Reason::SUB_USER_DATA_ERROR)?,
            selection_string: self.SelectionString.load(origin, Reason::SELECTION_STRING_ERROR)?,
            res_object_string: self
                .ResObjectString
                .room(origin, Reason::RES_OBJECT_STRING_ERROR)?,
            ..self.load()
        })
    }

    fn answer(&mut self, descriptor: &SubscriptionDescriptor) {
        let (origin, sd) = (self.origin(), &mut **self);
        sd.update(descriptor);
        sd.ResObjectString.update(origin, &descriptor.res_object_string);
        let is_resumed = sd.Options & MQSO_RESUME != 0;
        for (string, answer) in [
            (&mut sd.ObjectString, &descriptor.object_string),
            (&mut sd.SubUserData, &descriptor.sub_user_data),
            (&mut sd.SelectionString, &descriptor.selection_string),
        ] {
            if is_resumed && string.VSBufSize > 0 {
                string.update(origin, answer);
            }
        }
        self.store();
    }
}
