"""Small ordinary tables, by name."""

from functools import cache

from tests.floor.asking import dataset_of

_TABLES = {
    "vitals": """date,systolic,heart_rate,temp_c,weight_kg
        2025-03-10,150,88,36.8,84
        2025-11-02,142,80,37.0,83
        2026-01-15,138,76,38.4,82
        2026-03-05,131,102,36.9,81
        2026-04-20,128,70,36.6,80
        2026-06-10,122,66,36.7,79""",
    "labs": """date,test,value,unit,flag
        2026-01-10,Potassium,5.9,mmol/L,high
        2026-03-12,Potassium,4.4,mmol/L,normal
        2026-06-01,Potassium,3.1,mmol/L,low
        2026-01-10,Glucose,180,mg/dL,high
        2026-03-12,Glucose,140,mg/dL,high
        2026-06-01,Glucose,5.5,mmol/L,normal
        2026-01-10,Troponin,0.02,ng/mL,normal
        2026-06-01,Troponin,>50,ng/mL,high
        2026-06-01,Hemoglobin A1c,7.2,%,high
        2026-06-01,Sodium,131,mmol/L,low
        2026-06-01,Non-HDL cholesterol,150,mg/dL,high""",
    "invoices": """invoice_id,customer,issued,due,amount,tax,currency,status
        INV-1001,Acme,2026-01-05,2026-02-05,1200,120,USD,paid
        INV-1002,Globex,2026-02-10,2026-03-10,450,45,USD,unpaid
        INV-1003,Acme,2026-03-15,2026-04-15,3000,300,USD,overdue
        INV-1004,Initech,2026-04-01,2026-05-01,800,80,USD,paid
        INV-1005,Globex,2026-05-20,2026-06-20,15000,1500,JPY,unpaid
        INV-1006,Acme,2026-06-01,2026-07-01,90,9,USD,cancelled""",
    "medications": """medication,dose,unit,start_date,end_date,status
        Warfarin,5,mg,2025-01-01,2025-06-01,stopped
        Warfarin,3,mg,2025-06-02,,active
        Metformin,500,mg,2024-02-01,,active""",
    "ward": """patient,dob,seen,heart_rate,smoker
        Ann Lee,1980-01-01,2026-06-01,70,no
        Bob Ray,1990-01-01,2026-06-02,110,yes
        Ann Lee,1980-01-01,2026-06-08,72,no
        Bob Ray,1990-01-01,2026-05-09,116,yes""",
    "limits": """date,test,value,low,high,unit
        2026-01-01,Glucose,180,70,100,mg/dL
        2026-02-01,Glucose,5.5,3.9,5.6,mmol/L
        2026-03-01,Glucose,6.5,3.9,5.6,mmol/L""",
    "diary": """date,time,glucose,bp
        2026-06-02,8:00 PM,9.9,150/95
        2026-06-02,9:00 AM,5.1,120/80
        2026-06-01,8:00 PM,7.7,130/85""",
    "appointments": """date,doctor
        2026-01-01,Lee
        2026-05-01,Ray
        2026-07-01,Kim
        2026-12-01,Fox""",
    "cohort": "patient_id,date,test,value,pulse\n"
    + "".join(f"P{who:03},2026-06-0{day},Urea,{who + day},60\n" for day in (1, 2) for who in range(1, 16)),
    "requests": """at,level,duration_ms
        2026-06-14 09:15:00,ERROR,1500
        2026-06-14 14:05:00,ERROR,120
        2026-06-14 23:10:00,ERROR,2500
        2026-06-15 01:00:00,ERROR,80
        2026-06-15 02:00:00,INFO,90""",
}


@cache
def table(name):
    return dataset_of("\n".join(map(str.strip, _TABLES[name].splitlines())), name, "text/csv")
