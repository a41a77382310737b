//! The `data` of server-sent events, from text that may be split anywhere.

#[derive(Default)]
pub(crate) struct EventParser {
    line: String,
    data: String,
    after_carriage_return: bool,
}

impl EventParser {
    /// The events that `chunk` completes.
    pub(crate) fn push_chunk(&mut self, chunk: &str) -> Vec<String> {
        let mut events = Vec::new();
        for segment in chunk.split_inclusive(['\n', '\r']) {
            if std::mem::replace(&mut self.after_carriage_return, segment.ends_with('\r')) && segment == "\n" {
                continue;
            }
            self.line.push_str(segment.trim_end_matches(['\n', '\r']));
            if !segment.ends_with(['\n', '\r']) {
                continue;
            }
            if let Some(data) = self.line.strip_prefix("data:") {
                self.data.push_str(data);
                self.data.push('\n');
            } else if self.line.is_empty() && !self.data.is_empty() {
                events.push(std::mem::take(&mut self.data));
            }
            self.line.clear();
        }
        events
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_same_events_at_every_split() {
        let stream = ": ping\r\n\r\nevent: a\r\ndata: {\"a\":\r\ndata: 1}\r\n\r\ndata:é\n\ndata: b\r\r";
        for (offset, _) in stream.char_indices() {
            let mut events = EventParser::default();
            let read = [events.push_chunk(&stream[..offset]), events.push_chunk(&stream[offset..])].concat();
            assert_eq!(read, [" {\"a\":\n 1}\n", "é\n", " b\n"]);
        }
    }
}
