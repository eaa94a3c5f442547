//! MQOPEN and MQCLOSE.

use client::raw::Handle;
use mqi::{CloseOptions, ObjectDescriptor, OpenOptions, Reason, consts::*};

use super::records;
use crate::{
    boundary::{Ptr, Structure, layouts::MQOD},
    connections,
    fault::Outcome,
};

pub(crate) fn open(hconn: i32, od: Ptr, options: i32, hobj: Ptr<i32>) -> Outcome {
    hobj.write(MQHO_UNUSABLE_HOBJ);
    connections::with(hconn, |connection| {
        let hobj = hobj.required(Reason::HOBJ_ERROR)?;
        let mut od = Structure::<MQOD>::read(od)?;
        let mut object = od.object()?;
        let outcome = connection.client.open(&mut object, OpenOptions::from_bits_retain(options));
        od.answer(&object);
        let opened = outcome?;
        connection.objects.lock().insert(opened.handle);
        hobj.write(opened.handle.0);
        Ok(opened.status)
    })
}

pub(crate) fn close(hconn: i32, hobj: Ptr<i32>, options: i32) -> Outcome {
    connections::with(hconn, |connection| {
        let handle = hobj.read().ok_or(Reason::HOBJ_ERROR)?;
        let status =
            connection.client.close(Handle(handle), CloseOptions::from_bits_retain(options))?;
        connection.objects.lock().remove(&Handle(handle));
        _ = connection.consumers.deregister(Some(Handle(handle)));
        hobj.write(MQHO_UNUSABLE_HOBJ);
        Ok(status)
    })
}

impl Structure<MQOD> {
    pub(super) fn object(&self) -> Result<ObjectDescriptor, Reason> {
        let (origin, count) = (self.origin(), self.RecsPresent);
        let objects = self.follow(self.ObjectRecPtr, self.ObjectRecOffset);
        Ok(ObjectDescriptor {
            object_records: records::objects(objects, count)?,
            response_records: records::responses(self.responses(), count)?,
            object_string: self.ObjectString.load(origin, Reason::OBJECT_STRING_ERROR)?,
            selection_string: self.SelectionString.load(origin, Reason::SELECTION_STRING_ERROR)?,
            res_object_string: self
                .ResObjectString
                .room(origin, Reason::RES_OBJECT_STRING_ERROR)?,
            ..self.load()
        })
    }

    pub(super) fn answer(&mut self, object: &ObjectDescriptor) {
        let origin = self.origin();
        self.update(object);
        self.ResObjectString.update(origin, &object.res_object_string);
        records::store_responses(self.responses(), self.RecsPresent, &object.response_records);
        self.store();
    }

    fn responses(&self) -> Ptr {
        self.follow(self.ResponseRecPtr, self.ResponseRecOffset)
    }
}
