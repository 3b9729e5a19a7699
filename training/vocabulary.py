"""The effects that the encoder is taught, and what stands for each in the data and in the teacher."""

# effect: the teacher's (AudioSet) classes that stand for it
TEACHER_CLASSES = {
    "speech": ["Speech"],
    "music": ["Music", "Singing"],
    "noise": [],
    "applause": ["Applause", "Clapping"],
    "cheer": ["Cheering", "Crowd"],
    "laughter": ["Laughter", "Giggle", "Belly laugh", "Baby laughter"],
    "gunshot": ["Gunshot, gunfire", "Machine gun", "Fusillade", "Cap gun"],
    "explosion": ["Explosion", "Boom", "Artillery fire"],
    "siren": ["Siren", "Civil defense siren", "Police car (siren)", "Ambulance (siren)"],
    "helicopter": ["Helicopter"],
    "plane": ["Fixed-wing aircraft, airplane", "Jet engine", "Aircraft engine"],
    "car_racing": ["Race car, auto racing", "Accelerating, revving, vroom", "Skidding", "Tire squeal"],
    "car_crash": ["Smash, crash"],
    "dog": ["Dog", "Bark"],
    "cat": ["Cat", "Meow"],
    "baby_cry": ["Baby cry, infant cry"],
    "glass_break": ["Shatter", "Glass"],
    "door_knock": ["Knock"],
    "alarm": ["Alarm clock", "Smoke detector, smoke alarm", "Fire alarm"],
    "cough": ["Cough"],
    "car_horn": ["Vehicle horn, car horn, honking", "Air horn, truck horn", "Toot"],
    "smoke_alarm": ["Smoke detector, smoke alarm"],
    "doorbell": ["Doorbell", "Ding-dong"],
    "beep": ["Beep, bleep"],
    "phone_ring": ["Telephone bell ringing", "Ringtone"],
    "scream": ["Screaming"],
    "sneeze": ["Sneeze"],
    "snoring": ["Snoring"],
    "footsteps": ["Walk, footsteps"],
    "typing": ["Typing", "Computer keyboard"],
    "door_creak": ["Creak", "Squeak"],
    "clock_tick": ["Tick-tock", "Tick"],
    "water": ["Water tap, faucet", "Sink (filling or washing)", "Pour", "Stream", "Water"],
    "toilet_flush": ["Toilet flush"],
    "frying": ["Frying (food)", "Sizzle"],
    "dishes": ["Dishes, pots, and pans", "Cutlery, silverware"],
    "vacuum": ["Vacuum cleaner"],
    "washing_machine": [],
    "rain": ["Rain", "Rain on surface"],
    "thunder": ["Thunder", "Thunderstorm"],
    "wind": ["Wind"],
    "sea_waves": ["Waves, surf", "Ocean"],
    "fire": ["Fire", "Crackle"],
    "birds": ["Bird vocalization, bird call, bird song", "Chirp, tweet", "Bird"],
    "rooster": ["Crowing, cock-a-doodle-doo"],
    "crickets": ["Cricket"],
    "traffic": ["Traffic noise, roadway noise", "Car passing by"],
    "engine": ["Idling", "Engine"],
    "train": ["Train", "Rail transport"],
    "chainsaw": ["Chainsaw"],
    "church_bells": ["Church bell"],
    "fireworks": ["Fireworks", "Firecracker"],
}
EFFECTS = list(TEACHER_CLASSES)
INDEX = {effect: n for n, effect in enumerate(EFFECTS)}

# A manifest's label, where it is not the effect's own name.
RENAMED = {
    "chirping_birds": "birds", "crow": "birds", "crackling_fire": "fire", "door_wood_creaks": "door_creak",
    "keyboard_typing": "typing", "pouring_water": "water", "water_drops": "water", "running_water": "water",
    "sneezing": "sneeze", "thunderstorm": "thunder", "vacuum_cleaner": "vacuum", "song": "music",
}  # fmt: skip

# Corpus classes that are never labels, so that learning from five recordings can be measured on them.
NEVER_TAUGHT = [
    "cow", "pig", "sheep", "frog", "hen", "insects", "hand_saw", "can_opening", "drinking_sipping", "brushing_teeth",
]  # fmt: skip

# What a recording of ambience holds, by the corpus's `detail`.
AMBIENCE = {
    "rain": "rain", "wind": "wind", "shore": "sea_waves", "river": "water", "night insects": "crickets",
    "fire": "fire", "street": "traffic", "train": "train", "metro": "train", "square": "traffic",
}  # fmt: skip
# What it may hold besides.
AMBIENCE_MAY_HOLD = {
    "airplane": ["plane", "engine"], "boat": ["engine", "water", "sea_waves"], "bus": ["engine", "traffic"],
    "car": ["engine", "traffic"], "harbour": ["engine", "water", "sea_waves", "birds"], "station": ["train"],
    "tram": ["train"], "home appliance": ["washing_machine", "vacuum"], "kitchen": ["water", "frying", "dishes"],
    "pedestrian street": ["traffic"], "park": ["birds", "traffic"], "cave": ["water"],
    "forest": ["birds", "crickets", "wind"], "village": ["birds"], "church": ["church_bells"], "crowd": ["cheer"],
    "cafe": ["dishes"], "office": ["typing"], "rain": ["thunder"],
}  # fmt: skip

# Effects that lie unlabelled behind other sounds, those that go on for long, and those that may be over at once.
STEADY = [
    "rain", "wind", "sea_waves", "fire", "crickets", "traffic", "engine", "train", "washing_machine", "vacuum",
    "frying",
]  # fmt: skip
SUDDEN = ["dog", "gunshot", "door_knock", "cough", "glass_break", "car_horn", "sneeze"]
BACKGROUND = [*STEADY, "birds", "water", "dishes", "footsteps"]

# A recording of the first says nothing about the others.
UNDECIDED = {
    "alarm": ["beep"], "chimes": ["music"], "washing_up": ["water", "dishes"], "cupboard": ["door_creak"],
    "phone_ring": ["alarm", "music", "beep"],
    "doorbell": ["music", "beep"], "car_racing": ["engine", "traffic"], "traffic": ["engine"], "thunder": ["rain"],
    "chainsaw": ["engine"], "rooster": ["birds"], "cheer": ["applause", "scream"],
    "sea_waves": ["wind"], "helicopter": ["engine"], "plane": ["engine"],
    "car_crash": ["car_racing"], "car_horn": ["traffic"],
}  # fmt: skip

# A pattern in a pool clip's "folder/hint", and the effect that it points to.
HINTS = {
    r"^donateacry|Crying baby": "baby_cry",
    r"^(wakeword|urdu|speechocean|sorbian|p808|denoiser)/|/speech$|/conversations": "speech",
    r"^(fsdk-instr|mirdata|music-demo|mdb|visqol)/|/(music|bgm)\b": "music",
    r"^gunshots-kaggle|/guns$|^artyish/gunshot|eco_pos": "gunshot",
    r"Scream$|/screams?$": "scream",
    r"HandsClapping": "applause",
    r"/Water$": "water",
    r"/Laugh$|Baby laugh": "laughter",
    r"/Keyboard$": "typing",
    r"/Cough$": "cough",
    r"/Sneeze$": "sneeze",
    r"/BabyCry$": "baby_cry",
    r"/GlassBreaking$": "glass_break",
    r"/Dishes$": "dishes",
}
# Hints of 10 s clips that hold the sound only somewhere: they lower the bar for the teacher.
WEAK_HINTS = {
    r"^smh/gun": ["gunshot"],
    r"^smh/glass": ["glass_break"],
    r"^smh/alarm": ["alarm", "smoke_alarm"],
    r"^smh/cry": ["baby_cry"],
    r"^smh/water": ["water"],
    r"^sports/": ["cheer"],
}

# A pattern in the name of a further source's file, and the effect that it points to.
FILE_NAMES = {
    r"applause$|clapping": "applause",
    r"cheer": "cheer",
    r"laugh|giggle": "laughter",
    r"gunshot|machinegun|shotgun$|ak47|rifle$": "gunshot",
    r"explo[ds]|cannonblast": "explosion",
    r"siren": "siren",
    r"helicopter": "helicopter",
    r"airplane|jetfighter": "plane",
    r"^(racecar|fastcar2?|f1|lamborghini)$": "car_racing",
    r"car[_-]?crash": "car_crash",
    r"^dog$|barking": "dog",
    r"^cat$": "cat",
    r"glass[_-]break|bottlebreaking|shatterglass|glasscrash|mirrorbreaking": "glass_break",
    r"doorknock": "door_knock",
    r"alarmclock": "alarm",
    r"^smoke-alarm$": "smoke_alarm",
    r"^baby-(cry|scream)": "baby_cry",
    r"coughing": "cough",
    r"car-?horn": "car_horn",
    r"heavy-traffic|motorway": "traffic",
    r"doorbell": "doorbell",
    r"(?<!goat_)scream": "scream",
    r"sneeze": "sneeze",
    r"snoring": "snoring",
    r"footsteps|walking": "footsteps",
    r"^keyboard$|typing": "typing",
    r"door.*creak|squeaky-door": "door_creak",
    r"clockticking": "clock_tick",
    r"^(river|stream|shower|water)(-|$)|riverstream|water-?drip": "water",
    r"vacuum": "vacuum",
    r"^rain(-|$|onroof)|light-rain": "rain",
    r"thunder": "thunder",
    r"^wind(-|$|blow|howl)|_wind$": "wind",
    r"ocean|waves": "sea_waves",
    r"^fire(-|$)|campfire|firecrackling": "fire",
    r"^bird$|chirpingbirds": "birds",
    r"rooster": "rooster",
    r"cricket": "crickets",
    r"^train$|movingtrain": "train",
    r"churchbell": "church_bells",
    r"fireworks": "fireworks",
    r"^(jackhammer|construction|shredder|broom|beatingeggs|pencilsharpen)$": "chores",
    r"^(fan|refrigerator|white_noise|forest-day.*)$": "noise",
}

# Stated licences under which a model may be made, shared alike, and used commercially.
OPEN_LICENCES = (
    r"CC0( 1\.0|-1\.0)?|CC[ -]BY(-SA)?([ -][\d.]+)?|public domain.*|MIT|Apache-2\.0|ODbL.*"
    r"|free for commercial and non-commercial use|CC BY-SA 4\.0 unless a folder readme says otherwise"
)
