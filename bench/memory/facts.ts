// A language model wrote these facts and questions, for an invented household. No person has checked them.

/** A fact, a question that avoids its words, and a few of its own words. */
export const FACTS: [fact: string, reworded: string, keywords: string][] = [
  ["User is allergic to peanuts and carries an EpiPen.", "Which foods are dangerous for me?", "peanuts"],
  ["The beagle, Biscuit, gets his rabies shot every March.", "When is my dog vaccinated?", "Biscuit rabies"],
  ["Prefers aisle seats on flights longer than three hours.", "Where do I like to sit on a plane?", "aisle seats"],
  ["Mortgage is fixed at 3.4% until August 2029.", "What interest do we pay on the home loan?", "mortgage 2029"],
  ["Daughter Ines has violin on Wednesdays at four.", "What day is my kid's music lesson?", "Ines violin"],
  ["The Skoda needs new brake pads before the winter.", "What repairs does the car require?", "Skoda"],
  ["Quit coffee in May and now drinks rooibos.", "What hot beverage should be ordered for me?", "rooibos"],
  ["Spare key is with Mrs Okafor next door.", "Who can let me in if I'm locked out?", "Okafor"],
  ["Passport expires on 12 February 2028.", "How long is my travel document valid?", "passport expires"],
  ["We chose Postgres over Mongo for the billing service.", "Which database stores invoices?", "Postgres Mongo"],
  ["Deploys are frozen from 20 December to 3 January.", "Can we ship a release over Christmas?", "deploys frozen"],
  ["Takes 50 mcg of levothyroxine each morning.", "What thyroid medication am I on?", "levothyroxine"],
  ["Married Tomas in Porto on 9 June 2018.", "When is our wedding anniversary?", "Tomas Porto"],
  ["The boiler shows error F28 when the gas pressure drops.", "Why does the heating stop working?", "F28"],
  ["Training for the Valencia marathon, aiming for under four hours.", "What is my running goal?", "Valencia"],
  ["Landlord wants 60 days' notice before the studio is vacated.", "How early must I end my lease?", "landlord notice"],
  ["Dislikes emojis and wants replies under 100 words.", "What writing style should the assistant use?", "emojis"],
  ["Mum's knee replacement is at St Anne's on the 14th.", "When is my mother having surgery?", "knee replacement"],
  ["Accountant is Priya Raman; returns are due by 31 January.", "Who helps with my taxes?", "Priya Raman"],
  ["The router is in the attic and reboots at 04:00.", "Why does the wifi cut out at night?", "router attic"],
  ["Has been vegetarian since 2020 but eats eggs.", "Can I be served steak?", "vegetarian"],
  ["Learning Portuguese, now at level B1.", "Which foreign language am I studying?", "Portuguese B1"],
  ["Lent Marek 400 euros, to be repaid by Easter.", "Who owes me money?", "Marek 400"],
  ["The fiddle-leaf fig needs watering every ten days.", "How do I care for my houseplant?", "fiddle-leaf"],
  ["Photos are copied to the Synology each Sunday.", "Are my pictures backed up?", "Synology"],
  ["Shoe size is 42, and wide in Asics.", "What trainers would fit my feet?", "Asics"],
  ["Son Theo is terrified of thunder.", "What weather scares my boy?", "Theo thunder"],
  ["Bins go out on Monday night, glass every other week.", "When is rubbish collected?", "bins glass"],
  [
    "Asked for a 9% raise; Dana will answer after the budget review.",
    "What happened in my salary negotiation?",
    "Dana raise",
  ],
  ["Gets migraines from red wine.", "What triggers my headaches?", "migraines"],
  ["The cabin at Lake Bohinj is booked for 3 to 10 August.", "Where are we going on summer holiday?", "Bohinj"],
  ["Dr Haddad wants to put a crown on the lower left molar.", "What did the dentist recommend?", "Haddad"],
  [
    "No meetings before ten; mornings are for writing.",
    "What is the earliest I'll take a call?",
    "meetings before ten",
  ],
  ["Contents policy HX-55021 covers theft of the bicycle.", "Am I insured if my bike is stolen?", "HX-55021"],
  ["Favourite author is Ursula Le Guin.", "Whose novels do I love most?", "Le Guin"],
  [
    "The outage of 2 April came from an expired TLS certificate.",
    "Why did the website go down in spring?",
    "TLS certificate",
  ],
  ["Puts 300 a month into a world index fund.", "How do I invest my savings?", "index fund"],
  ["Brother Jonas moved to Winnipeg last autumn.", "Which of my relatives lives in Canada?", "Winnipeg"],
  ["Cancelled Netflix and kept Mubi.", "Which streaming subscription do we still have?", "Mubi"],
  ["The sourdough starter is fed with rye, 1:1:1.", "What flour do I use for baking bread?", "sourdough"],
  ["Blood group is O negative.", "What would a hospital need to know for a transfusion?", "O negative"],
  ["Hallway is painted in Farrow & Ball Pigeon.", "What colour are the walls by the entrance?", "Pigeon"],
  ["Season ticket for Benfica, block 21.", "Which football club do I support?", "Benfica"],
  ["Hired Yuki as the second backend engineer, starting in October.", "Who is the new developer joining us?", "Yuki"],
  ["Sleeps badly after screens past 22:00.", "What causes my insomnia?", "screens"],
  ["The piano tuner comes twice a year and charges 90.", "What does upkeep of the instrument cost?", "piano tuner"],
  ["Tomas would love a cast-iron pan for his birthday.", "Any gift ideas for my husband?", "cast-iron"],
  ["Acme's contract renews by itself on 1 July unless we object.", "When does the vendor agreement roll over?", "Acme"],
  ["Cycles to the office, 25 minutes along the canal.", "How do I commute?", "canal"],
  ["Donates to Médecins Sans Frontières every December.", "Which charity do I give to?", "medecins frontieres"],
];

/** The other lines of the notes are every combination of these. */
export const FILLER = {
  verbs:
    "Reviewed,Discussed,Postponed,Drafted a note on,Asked about,Compared options for,Finished,Got an update on,Planned,Checked".split(
      ",",
    ),
  subjects:
    `the quarterly report,the garden fence,the school newsletter,the grocery order,the conference talk,the team offsite,
the kitchen shelves,the phone contract,the train timetable,the onboarding guide,the library books,the weekend menu,the gym schedule,
the customer survey,the electricity bill,the neighbourhood meeting,the design mock-ups,the parcel delivery,the hotel receipt,
the podcast episode,the laptop upgrade,the swimming class,the search feature,the bank statement,the doctor's letter,
the parking permit,the dinner reservation,the cat sitter,the slide deck,the family calendar`.split(/,\s*/),
  people: "Alex,Bea,Carlos,Dimitri,Elif,Farah,Greta,Hugo,Imani,Jun,Kofi,Lena".split(","),
  endings:
    "nothing decided yet,to follow up next week,all fine,needs another look,waiting for a reply,cheaper than expected,took an hour,moved to Friday".split(
      ",",
    ),
};
