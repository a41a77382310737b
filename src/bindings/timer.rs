//! [`Timer`] on the runtime's `setTimeout`.

use std::cell::Cell;

use js_sys::{Function, Promise};
use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

use super::host::{CallHost, JsHost, Operation};
use crate::error::Result;
use crate::host::{BoxFuture, Timer};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, delay_ms: u32) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: JsValue);
    #[wasm_bindgen(method, js_name = getElapsedMs)]
    fn get_elapsed_ms(this: &CallHost) -> f64;
    #[cfg(feature = "sql")]
    #[wasm_bindgen(method, js_name = listZoneTransitions)]
    fn list_zone_transitions(this: &CallHost, time_zone: &str) -> Vec<f64>;
}

impl Timer for JsHost {
    fn get_elapsed_ms(&self) -> f64 {
        self.object.get_elapsed_ms()
    }

    #[cfg(feature = "sql")]
    fn list_zone_transitions(&self, time_zone: &str) -> crate::host::ZoneTransitions {
        let numbers = self.object.list_zone_transitions(time_zone);
        numbers.as_chunks().0.iter().map(|&[start, minutes]| (start, minutes as i32)).collect()
    }

    fn sleep(&self, duration_ms: u32) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let timer = Cell::new(JsValue::UNDEFINED);
            let start = || Ok(Promise::new(&mut |resolve, _| timer.set(set_timeout(&resolve, duration_ms))).into());
            let result = self.perform(Operation::MODEL, &start).await;
            // After a cancellation, the timer would keep the process alive.
            clear_timeout(timer.into_inner());
            result.map(drop)
        })
    }
}
