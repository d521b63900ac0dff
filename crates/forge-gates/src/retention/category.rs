//! The kinds of personal data, and the field names that hold them.

use std::fmt;

use crate::words::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    Email,
    Phone,
    Name,
    Address,
    Birth,
    NationalId,
    IpAddress,
    Location,
    Card,
    Health,
}

impl Category {
    /// In the order of the patterns' groups.
    const ALL: [Self; 10] = [
        Self::Email,
        Self::Phone,
        Self::Name,
        Self::Address,
        Self::Birth,
        Self::NationalId,
        Self::IpAddress,
        Self::Location,
        Self::Card,
        Self::Health,
    ];

    /// What the field `name` of the type or table `owner` holds. The last words of a name decide:
    /// `work_email` is an address and `email_template` is not.
    pub(super) fn of(name: &str, owner: &str, declaration: &str) -> Option<Self> {
        let name = words(name);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
        let anywhere = regex!(
            r"(?x-u) \b(?: ( e\ ?mails?(?:\ ?addr(?:ess(?:es)?)?)? )
            | ( (?:tele|cell|mobile)?phones?(?:\ ?(?:numbers?|no))? | (?:mobile|fax)\ number | msisdn )
            | ( (?:first|last|middle|given|maiden|legal|customer|patient|cardholder)\ ?name | surname | forename )
            | ( (?:street|home|postal|mailing|billing|shipping|delivery|residential)\ address | address\ line
              | (?:post|postal|zip)\ ?code | street )
            | ( date\ of\ birth | birth\ ?(?:date|day|year|place) | place\ of\ birth | dob )
            | ( (?:^|(?:user|customer|employee|patient|spouse|encrypted|hashed)\ )ssn(?:\ last)?
              | social\ security(?:\ (?:number|no))? | national\ (?:id|insurance)(?:\ number)? | tax\ (?:id|number)
              | passport\ (?:number|no|id) | driv(?:ers?|ing)\ licen[cs]e(?:\ number)? | aadhaar(?:\ number)? )
            | ( ip\ ?address | (?:client|user|login|signup|sign\ in|visitor|last)\ ip )
            | ( latitude | longitude | geo\ ?location | (?:gps|home|user)\ (?:location|coordinates) )
            | ( (?:card|cc)\ (?:number|last|last\ four|expiry) | credit\ card | cvv | cvc | iban | bank\ account(?:\ number)? )
            | ( blood\ (?:type|group|pressure) | (?:medical|health)\ (?:history|conditions?|records?(?:\ number)?)
              | allergies | medications | diagnosis\ code )
            )(?:\ (?:encrypted|hash))?$"
        );
        let of_a_person = regex!(
            r"(?x-u) ^(?: (mail) | (mobile|tel|fax) | ((?:(?:full|family|real|display|nick)\ ?)?name)
            | (address(?:es)?|city|zip) | (age|born) | (passport) | (ip|ip\ addr) | (location|lat|lng|lon) | (pan)
            | (diagnos[ie]s|medication) )$"
        );
        let found = anywhere
            .captures(name)
            .or_else(|| of_a_person.captures(name).filter(|_| is_person(owner)))?;
        let is_switch = regex!(
            r"^(?:is|has|can|should|use|send|show|hide|allow|enable|require|verify|validate|notify|on|max|min|num|total|get|set|from) "
        );
        let is_no_data = regex!(r"(?-u)\b(?:[Bb]ool(?:ean)?|BOOL(?:EAN)?|BooleanField)\b");
        if is_switch.is_match(name) || is_no_data.is_match(declaration) {
            return None;
        }
        found.iter().skip(1).zip(Self::ALL).find_map(|(group, category)| group.map(|_| category))
    }
}

fn is_person(owner: &str) -> bool {
    let person = regex!(
        r"(?x-u) \b(?: user | customer | person | people | employee | patient | contact | student | subscriber
          | applicant | passenger | guest | (?:user|customer)\ (?:profile|account) ) s?
        (?:\ (?:model|schema|entity|record|row|table|dto|info|data|details|input))? $"
    );
    owner.len() <= super::LONGEST_NAME && person.is_match(&words(owner))
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Email => "an e-mail address",
            Self::Phone => "a phone number",
            Self::Name => "a person's name",
            Self::Address => "a postal address",
            Self::Birth => "a person's birth or age",
            Self::NationalId => "a national id",
            Self::IpAddress => "an IP address",
            Self::Location => "a location",
            Self::Card => "card or bank data",
            Self::Health => "health data",
        })
    }
}
