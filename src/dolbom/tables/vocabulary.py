"""Every table, declared once. Reading, validation, templates and the manual all follow from here."""

from dataclasses import replace

from dolbom.kinds import FINDING_KINDS
from dolbom.tables.schema import Column, Table

METRES = {"m": 1, "미터": 1, "km": 1000, "ft": 0.3048}
DEGREES = {"": 1, "deg": 1, "degrees": 1, "도": 1, "wgs84": 1, "x": 1, "y": 1}
GRAVITY = {"g": 1, "ms2": 1 / 9.80665, "mg": 0.001}
YEARS = {"세": 1, "만": 1, "만나이": 1, "y": 1, "years": 1, "개월": 1 / 12, "months": 1 / 12}
HEADS = {"명": 1, "건": 1, "신규": 1, "new": 1, "n": 1, "누적": 1, "누계": 1, "천명": 1000}
# The reader adds this column to cases whose header says that they are running totals.
CUMULATIVE = "cumulative"

STATUSES: dict[str | None, str] = {
    "clear": "정상 음성 없음 해당없음 미감염 무결 격리해제 아니오 healthy negative susceptible none n no",
    "contact": "접촉 접촉자 밀접접촉 밀접접촉자 자가격리 능동감시 exposed",
    "infected": "확진 확진자 감염 감염자 양성 예 confirmed positive case y yes",
    "recovered": "완치 완치자 회복",
    "immune": "면역",
}

PERSON = Column(
    "person",
    "대상자번호 대상자ID 대상자코드 person_id patient_id resident_id user_id 환자번호 관리번호 등록번호 대상자 "
    "resident patient user 아이디 id",
    required=True,
)
PLACE = Column("place", "장소 place_id 장소ID 장소코드 장소번호 시설코드 방문장소 시설", required=True)
PROGRAMME = Column(
    "programme", "사업코드 programme_id program program_id 사업ID 서비스ID 프로그램 사업 서비스 사업명", required=True
)
REGION = Column("region", "지역 지역명 시군구 시군구명 자치구 읍면동 행정동 시도 시도명 district county province")
LAT = Column("lat", "위도 latitude", "number", low=-90, high=90, units=DEGREES)
LON = Column("lon", "경도 longitude lng long", "number", low=-180, high=180, units=DEGREES)
TIME = Column(
    "time",
    "일시 측정시각 측정일시 발생일시 발생시각 감지일시 감지시각 수집일시 timestamp datetime ts 시각 시간 측정시간 "
    "date 날짜 일자",
    "time",
    required=True,
)
DATE = Column("date", "날짜 기준일 기준일자 일자 신고일 확진일 week_ending day week", "date")
START = Column(
    "start",
    "시작일시 방문일시 입장일시 시작시각 입장시각 입장시간 입실시간 입실시각 "
    "입실일시 입원일 입소일 start_time arrival 시작 "
    "일시 time 시각 시간 방문일 방문일자 방문시간 이용일 이용일자 이용일시 날짜 일자 date",
    "time",
)
END = Column(
    "end",
    "종료일시 퇴장일시 종료시각 퇴장시각 퇴장시간 퇴실시간 퇴실시각 퇴실일시 퇴원일 퇴소일 end_time departure 종료",
    "time",
)
RADIUS = Column("radius_m", "반경 radius", "number", required=True, low=0, high=1_000_000, units=METRES)
POLYGON = Column("polygon", "경계 wkt")
SENSOR = Column("sensor", "센서 센서명 sensor_name sensor_id 센서ID 센서번호 센서위치 location_name 설치위치")
PHONE = Column("phone", "전화번호 연락처 휴대전화 휴대폰 휴대폰번호 핸드폰 전화 phone_number tel telephone mobile")
ADDRESS = Column("address", "주소 도로명주소 거주지 소재지")
SEX = Column(
    "sex",
    "성별 gender",
    "choice",
    choices={
        "male": "남 남자 남성 m man 1",
        "female": "여 여자 여성 녀 f w woman 2",
        None: "미상 기타 전체 무관 남녀 unknown other u x all any both",
    },
)
STATUS = Column("status", "상태 감염상태 확진여부 감염여부 infection_status", "choice", choices=STATUSES)
STATUS_DATE = Column("status_date", "발생일 발병일 증상발생일 확진일 접촉일 onset onset_date", "date")
REPORTED = Column("reported", "신고일 보고일 신고일자 보고일자 확진일 reported_date report_date", "date")
DISEASE = Column("disease", "감염병 감염병명 질병명 질환명 진단명 병명")

PEOPLE = Table(
    "people",
    "대상자 대상자명단 주민 residents",
    (
        PERSON,
        Column("name", "이름 성명 대상자명 full_name"),
        PHONE,
        ADDRESS,
        Column("nurse", "담당간호사 담당자 간호사"),
        Column("age", "나이 연령 만나이", "number", low=0, high=125, units=YEARS),
        SEX,
        REGION,
        LAT,
        LON,
        Column("living_radius_m", "생활반경 living_radius", "number", low=1, high=100_000, units=METRES),
        Column("related_types", "관련유형 관련업종"),
        STATUS,
        STATUS_DATE,
        REPORTED,
        DISEASE,
    ),
    key=("person",),
)
INFECTIONS = Table(
    "infections",
    "감염 감염현황",
    (PERSON, STATUS.needed(may_be_blank=True), STATUS_DATE.needed(may_be_blank=True), REPORTED, DISEASE),
)
PLACES = Table(
    "places",
    "장소 시설",
    (
        replace(PLACE, names=f"{PLACE.names} 관리번호"),
        Column("name", "장소명 시설명 사업장명 명칭 이름 place_name"),
        Column("type", "유형 업종 시설유형 종류 category"),
        REGION,
        LAT,
        LON,
        Column("area_m2", "면적 area", "number", low=0, units={"m2": 1, "제곱미터": 1, "평": 400 / 121}),
        Column("height_m", "높이 층고 height", "number", low=0, high=200, units=METRES | {"cm": 0.01}),
        Column("air_changes_per_h", "환기횟수 ach", "number", low=0, high=1000),
        Column("activity", "활동"),
        PHONE,
        ADDRESS,
        POLYGON,
    ),
    key=("place",),
)
VISITS = Table("visits", "방문 방문기록", (PERSON, PLACE, START, END))
FIXES = Table(
    "fixes",
    "위치 위치기록 gps",
    (PERSON, TIME, LAT.needed(), LON.needed(), Column("accuracy_m", "정확도 accuracy acc", "number", units=METRES)),
    log=True,
    rows_may_repeat=True,
)
ZONES = Table("zones", "안심구역", (PERSON, LAT.needed(), LON.needed(), RADIUS, Column("name", "구역명 이름"), POLYGON))
REGIONS = Table(
    "regions",
    "지역 행정구역",
    (
        Column(
            "region", f"{REGION.names} name 이름 adm_nm emd_kor_nm sig_kor_nm sigungu ctp_kor_nm sido", required=True
        ),
        LAT.needed(),
        LON.needed(),
        POLYGON,
    ),
    key=("region",),
)
EDITS = Table(
    "edits",
    "편집기록",
    (
        PERSON,
        Column(
            "action",
            "동작 작업 edit",
            "choice",
            required=True,
            choices={
                "delete_point": "점삭제",
                "delete_before": "이전삭제",
                "delete_after": "이후삭제",
                "delete_set": "궤적삭제",
                "split": "나누기",
            },
        ),
        TIME,
    ),
    rows_may_repeat=True,
)
EVENTS = Table(
    "events",
    "센서기록",
    (
        PERSON,
        TIME,
        SENSOR.needed(),
        Column("count", "횟수 발생횟수", "number", low=0),
        Column("state", "상태"),
        Column("label", "라벨"),
    ),
    log=True,
    rows_may_repeat=True,
)
HEARTBEATS = Table("heartbeats", "기기신호", (PERSON, TIME, SENSOR), rows_may_repeat=True)
SENSORS = Table(
    "sensors",
    "센서목록",
    (
        SENSOR.needed(),
        Column(
            "kind",
            "종류 유형 센서종류 type",
            "choice",
            required=True,
            choices={
                "room": "방 실내 활동 motion",
                "exit": "출입문 출입 현관 출구 entrance",
                "bed": "침대",
                "food": "음식 식사 냉장고",
                "medicine": "약 복약 약통 medication",
                "other": "기타",
            },
        ),
        replace(PERSON, required=False),
    ),
    key=("sensor", "person"),
)
FALSE_ALERTS = Table("false_alerts", "오경보 오탐", (PERSON, DATE.needed()))
MOTION = Table(
    "motion",
    "가속도",
    (
        PERSON,
        TIME,
        *(
            Column(x, f"{x}축 {x}_g acc_{x}", "number", required=True, low=-400_000, high=400_000, units=GRAVITY)
            for x in "xyz"
        ),
    ),
    log=True,
    rows_may_repeat=True,
)
FALLS = Table(
    "falls",
    "낙상 낙상기록",
    (
        PERSON,
        Column("time", f"낙상일시 낙상시각 {TIME.names}", "time", required=True),
        Column("worn", "착용위치 착용부위", "choice", choices={"wrist": "손목", "waist": "허리"}),
    ),
)
CASES = Table(
    "cases",
    "확진자 발생현황",
    (
        REGION.needed(),
        Column(
            "date",
            "날짜 기준일 기준일자 자치구기준일 일자 신고일 확진일 week_ending week_end 주종료일 "
            "week_start week_starting 주시작일 시작일 day week 주차 주",
            "date",
            required=True,
        ),
        Column(
            "cases",
            "확진자수 신규확진자 신규확진자수 new_cases 확진자 환자수 발생수 발생건수 confirmed count "
            "누적확진자 누적확진자수 cumulative_cases",
            "number",
            required=True,
            may_be_blank=True,
            units=HEADS,
            dash_is_zero=True,
        ),
        Column(
            "deaths",
            "사망자수 사망자 new_deaths death 사망 누적사망자 누적사망자수 cumulative_deaths",
            "number",
            units=HEADS,
            dash_is_zero=True,
        ),
    ),
    key=("region", "date"),
)
FLOWS = Table(
    "flows",
    "이동량",
    (
        Column("origin", "출발지 from source", required=True),
        Column("destination", "도착지 to target", required=True),
        DATE,
        Column("flow", "이동량 통행량 이동인구 weight", "number", low=0, dash_is_zero=True),
    ),
    key=("origin", "destination", "date"),
)
PROGRAMMES = Table(
    "programmes",
    "사업 복지사업 programs",
    (
        PROGRAMME,
        Column("name", "사업명 서비스명 프로그램명 이름"),
        Column("keywords", "키워드"),
        Column("description", "설명 사업내용 summary"),
        Column("min_age", "최소연령", "number", low=0, high=999, units=YEARS),
        Column("max_age", "최대연령", "number", low=0, high=999, units=YEARS),
        SEX,
        REGION,
        Column("requires", "필수조건 자격조건"),
        Column("how_to_apply", "신청방법"),
        Column("groups", "생애주기 life_stage life_stages"),
    ),
    key=("programme",),
)
QUESTIONS = Table(
    "questions",
    "문항 설문문항",
    (
        Column("column", "문항 question 열", required=True),
        Column(
            "kind",
            "종류 유형 type",
            "choice",
            required=True,
            choices={"number": "숫자 수치 numeric", "ordinal": "순서", "category": "범주", "yes_no": "예아니오"},
        ),
        Column("label", "문항내용 질문 wording"),
    ),
    key=("column",),
)
ENROLMENTS = Table(
    "enrolments",
    "이용내역 수급내역 enrollments",
    (
        PERSON,
        PROGRAMME,
        Column("date", "시작일 등록일 신청일 날짜 start start_date", "date"),
        Column("end", "종료일 end_date", "date"),
    ),
)
GUARDIANS = Table(
    "guardians",
    "보호자 보호자명단",
    (
        PERSON,
        Column("name", "보호자명 보호자 보호자성명 보호자이름 guardian guardian_name 이름 성명"),
        Column("relation", "관계 relationship"),
        Column("phone", f"보호자연락처 보호자전화번호 보호자휴대전화 guardian_phone {PHONE.names}"),
        Column("email", "이메일 전자우편 보호자이메일 guardian_email mail"),
    ),
)
CONSENTS = Table(
    "consents",
    "동의 동의내역",
    (
        PERSON,
        Column(
            "kind",
            "동의항목 종류 항목 type scope",
            "choice",
            required=True,
            choices={"health": "건강 건강정보", "location": "위치 위치정보", "both": "모두 전체 all"},
        ),
        Column(
            "state",
            "동의상태 상태 동의여부 status",
            "choice",
            choices={
                "given": "동의 예 y yes granted",
                "statutory": "법령 법적근거 법정",
                "paused": "일시중지 중지",
                "withdrawn": "철회",
            },
        ),
        Column("given_by", "동의자 동의한사람 by who"),
        Column("basis", "근거 동의근거 동의방법", required=True, may_be_blank=True),
        Column("date", "동의일 동의일자 날짜 일자", "date"),
    ),
)
STAYS = Table(
    "stays",
    "체류",
    (
        PERSON,
        START.needed(),
        END.needed(),
        LAT.needed(),
        LON.needed(),
        RADIUS,
        Column("fixes", "위치수", "number", required=True, low=0),
    ),
)
FINDINGS = Table(
    "findings",
    "감지결과",
    (
        PERSON,
        Column("kind", "종류", "choice", required=True, choices={it.name: it.korean for it in FINDING_KINDS.values()}),
        START.needed(),
        END.needed(),
        Column("raised_at", "감지일시", "time", required=True),
        Column("score", "점수", "number", required=True),
        Column("reason", "사유", required=True),
        Column("ongoing", "진행중", "boolean"),
        Column("cause", "원인"),
    ),
)

TABLES = {
    table.name: table
    for table in (
        *(PEOPLE, INFECTIONS, PLACES, VISITS),
        *(FIXES, ZONES, REGIONS, EDITS, EVENTS, HEARTBEATS, SENSORS, FALSE_ALERTS, MOTION, FALLS),
        *(CASES, FLOWS, PROGRAMMES, QUESTIONS, ENROLMENTS),
        *(GUARDIANS, CONSENTS),
        *(STAYS, FINDINGS),
    )
}
