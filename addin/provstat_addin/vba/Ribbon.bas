' The ribbon's callback, and what the user sees while a button works.
Option Explicit
Option Private Module

Public Sub Press(control As IRibbonControl)
    If control.Tag = "new_workbook" And ActiveWorkbook Is Nothing Then Workbooks.Add
    RunMacro control.Id
End Sub

' Esc would break off half-way through changing sheets, and a long run would bring up "Excel is
' waiting for another application". Excel puts both settings back when the macro ends.
Public Sub Uninterrupted()
    Application.EnableCancelKey = xlDisabled
    Application.DisplayAlerts = False
End Sub

Public Sub Tell(ByVal message As String)
    Application.StatusBar = False
    MsgBox message, vbInformation, "provstat"
End Sub

Public Function Agrees(ByVal question As String) As Boolean
    Agrees = (MsgBox(question, vbOKCancel + vbQuestion, "provstat") = vbOK)
End Function

' Stops drawing, events and calculation, and gives what Unpause needs.
Public Function Paused() As Variant
    Paused = Array(Application.ScreenUpdating, Application.EnableEvents, CLng(Application.Calculation))
    Unpause False, False, xlCalculationManual
End Function

Public Sub Unpause(ByVal drawing As Boolean, ByVal events As Boolean, ByVal mode As Long)
    Application.Calculation = mode
    Application.EnableEvents = events
    Application.ScreenUpdating = drawing
End Sub

' A sheet that is hidden or gone is not worth an error.
Public Sub ShowCell(ByVal book As Workbook, ByVal sheetName As String, ByVal address As String)
    On Error Resume Next
    book.Activate
    book.Sheets(sheetName).Activate
    If address <> "" Then Application.Goto book.Worksheets(sheetName).Range(address)
End Sub
